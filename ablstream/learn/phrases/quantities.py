"""Numbers and the words bound to them, which make one value: "7 pm", "15th of march"."""

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Records, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.text.word_shapes import WORD_CLASSES
from ablstream.trees.evidence import Evidence


class Quantities:
    def __init__(self, evidence: Evidence, words: WordClasses) -> None:
        def bound(counts: Float64s, share: float) -> Bools:
            return (words.share_of_uses(counts) > share) & (np.arange(len(counts)) != EDGE)

        numerals = np.isin(words.class_of, [n for s, n in words.shapes.items() if s[0] != "A"])
        numerals[: len(words.words)] = [word[:1].isdigit() for word in words.words]
        # A word class that is mostly numerals holds number words too: "seven".
        in_class = tally(words.class_of, words.uses * numerals, WORD_CLASSES)
        self.numeric = numeric = numerals | (2 * in_class > words.class_uses)[words.class_of]
        # A word that stands only beside codes is no unit: "order 471108 please".
        plain, content = (
            (numeric & ~words.coded).astype(float),
            words.shares < tuning.CONTENT_SHARE,
        )
        # A unit of measure can end an utterance, and "of" cannot.
        final = words.pairs[:, [EDGE]].toarray()[:, 0] > 0
        self._trails = bound(words.pairs.T @ plain, tuning.BOUND) & final
        self._leads = bound(words.pairs @ plain, tuning.CONTENT_BOUND) & content
        self._linked = bound(_two_after(evidence, words, plain), tuning.CONTENT_BOUND)
        self._linked &= content & ~numeric & ~words.rare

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
