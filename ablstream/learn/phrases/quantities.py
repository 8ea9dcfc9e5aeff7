"""Numbers and the words bound to them, which make one value: "7 pm", "15th of march"."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Records, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.text.word_shapes import SHAPELESS
from ablstream.trees.evidence import Evidence


class Quantities:
    def __init__(self, evidence: Evidence, words: WordClasses) -> None:
        def bound(beside: Callable[[Float64s], Float64s], share: float) -> Bools:
            """A word that stands only beside codes is no unit: "order 471108 please"."""
            counts, plain = beside(numeric), beside(numeric * ~words.coded)
            is_bound = (words.share_of_uses(counts) > share) & (plain >= tuning.PLAIN * counts)
            return is_bound & (np.arange(len(counts)) != EDGE)

        numerals = np.isin(words.class_of, [n for s, n in words.shapes.items() if s[0] != "A"])
        numerals[: len(words.words)] = [word[:1].isdigit() for word in words.words]
        self.numeric = numerals | (words.mean_in_class(words.uses * numerals) > tuning.NUMERIC)
        numeric, content = self.numeric.astype(float), words.shares < tuning.CONTENT
        ending = words.share_of_uses(words.pairs[:, [EDGE]].toarray()[:, 0].astype(float))
        self._trails = bound(words.pairs.T.dot, tuning.BOUND) & (ending > tuning.ENDING)
        self._leads = bound(words.pairs.dot, tuning.LEADING) & content
        two_after = partial(_two_after, evidence, words)
        self._linked = (
            bound(two_after, tuning.LEADING)
            & content
            & ~self.numeric
            & (words.class_of < SHAPELESS)
        )

    def joins(self, first: Records, second: Records) -> Bools:
        numeric = self.numeric
        return (numeric[first] & self._trails[second]) | (self._leads[first] & numeric[second])

    def links(self, units: Int32s) -> Bools:
        """The positions between a number and a word that mostly comes two after one."""
        linking = self.numeric[np.roll(units, 1)] & self._linked[np.roll(units, -1)]
        return linking & (units != EDGE) & ~self._trails[units]


def _two_after(evidence: Evidence, words: WordClasses, numeric: Float64s) -> Float64s:
    """How often each unit ends a pair of words that a number precedes."""
    table = evidence.phrases
    pairs = table.levels[1] if len(table.levels) > 1 else slice(0, 0)
    counts = evidence.left[pairs] @ numeric[words.unit_of] * evidence.public[pairs]
    return tally(words.unit_of[table.last[pairs]], counts, len(numeric))
