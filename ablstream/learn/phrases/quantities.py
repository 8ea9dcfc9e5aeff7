"""Numbers and the words bound to them, which make one value: "7 pm", "15th of march"."""

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Records, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.word_shapes import SHAPELESS
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.trees.evidence import Evidence

_NUMERIC = 0.25  # a kind with this share of numerals holds number words too: "seven"
_BOUND = 0.5  # a bound word has a number beside it this often
_COMMON = 3e-3  # a word with more of the stream is a preposition, not a month
_ENDING = 0.02


class Quantities:
    def __init__(self, evidence: Evidence, kinds: WordClasses) -> None:
        self._kinds = kinds
        numerals = kinds.kind > SHAPELESS
        numerals[: len(kinds.words)] = [word[:1].isdigit() for word in kinds.words]
        self.numeric = numerals | (kinds.mean_in_kind(kinds.uses * numerals) > _NUMERIC)
        numeric = self.numeric.astype(float)
        uncommon = kinds.uses < _COMMON * kinds.uses.sum()
        ending = kinds.pairs[:, [EDGE]].toarray()[:, 0].astype(float)
        # "people" and "pm" can end an utterance. The "of" in "two of us" cannot.
        self._trails = self._bound(kinds.pairs.T @ numeric) & (self._share(ending) > _ENDING)
        self._leads = self._bound(kinds.pairs @ numeric) & uncommon
        two_after = _two_after(evidence, kinds, self.numeric)
        self._linked = self._bound(two_after) & uncommon & ~self.numeric & ~kinds.rare

    def joins(self, first: Records, second: Records) -> Bools:
        numeric = self.numeric
        return (numeric[first] & self._trails[second]) | (self._leads[first] & numeric[second])

    def links(self, units: Int32s) -> Bools:
        """The positions between a number and a word that mostly comes two after one."""
        linking = self.numeric[np.roll(units, 1)] & self._linked[np.roll(units, -1)]
        return linking & (units != EDGE) & ~self._trails[units]

    def _bound(self, counts: Float64s) -> Bools:
        bound = self._share(counts) > _BOUND
        bound[EDGE] = False
        return bound

    def _share(self, counts: Float64s) -> Float64s:
        """Of each unit's uses, smoothed towards its kind's."""
        return (counts + 2 * self._kinds.mean_in_kind(counts)) / (self._kinds.uses + 2)


def _two_after(evidence: Evidence, kinds: WordClasses, numeric: Bools) -> Float64s:
    """How often each unit ends a pair of words that a number precedes."""
    table = evidence.phrases
    pairs = table.levels[1] if len(table.levels) > 1 else slice(0, 0)
    counts = evidence.left[pairs] @ numeric[kinds.unit_of].astype(float)
    return tally(kinds.unit_of[table.last[pairs]], counts, len(kinds.kind))
