"""Which neighbouring words belong to one phrase, judged by the trees' counts and branching.

Every threshold is a share of the stream or of a word's uses, so none depends on the language.
"""

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Records, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.word_shapes import SHAPELESS
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.phrases.quantities import Quantities
from ablstream.learn.phrases.substitution import substitutable_pairs
from ablstream.trees.evidence import Evidence

_COLLOCATION = 0.6  # the strength of a pair
_NEARLY = 0.9
_MUTUAL = 0.6  # each word of a fixed pair has the other beside it this often
_DEPENDENT = 0.7  # a word with the other beside it this often hardly occurs without it
_EXCLUSIVE = 0.65  # a word introduces values if this share of its neighbours have only it,
_DOMINANT = 0.55  # and none of them has this share
_COMMON = 1e-2  # a word with more of the stream joins only a word that hardly occurs without it
_GRAMMATICAL = 3e-2  # and one with more than this joins only in a fixed pair


class PhraseBoundaries:
    """A verdict on each pair of units that the stream holds."""

    def __init__(self, evidence: Evidence, kinds: WordClasses) -> None:
        self._quantities = quantities = Quantities(evidence, kinds)
        entries = kinds.pairs.tocoo()
        first, second, counts = entries.row, entries.col, entries.data.astype(float)
        strength = _strength(kinds, first, second, counts)
        joined = _collocations(kinds, first, second, counts, strength)
        joined &= quantities.numeric[first] | ~quantities.numeric[second]
        joined |= _rare_runs(kinds, first, second)
        joined |= quantities.joins(first, second)
        joined &= (first != EDGE) & (second != EDGE)
        near = strength > _NEARLY * _COLLOCATION
        self._near = count_pairs(first[near], second[near], counts[near], len(kinds.kind))
        more = substitutable_pairs(evidence, kinds)
        first, second = np.append(first[joined], more[0]), np.append(second[joined], more[1])
        self._joined = count_pairs(first, second, np.ones(len(first)), len(kinds.kind))

    def between(self, first: Records, second: Records) -> Bools:
        return self._joined[first, second] > 0 if len(first) else np.zeros(0, bool)

    def nearly_between(self, first: Records, second: Records) -> Bools:
        """A looser verdict, so that a published phrase does not come and go at the threshold."""
        return self.between(first, second) | (self._near[first, second] > 0)

    def in_text(self, units: Int32s) -> Bools:
        """Whether each position belongs with the one before."""
        links = self._quantities.links(units)
        return self.between(np.roll(units, 1), units) | links | np.roll(links, 1)


def _strength(kinds: WordClasses, first: Records, second: Records, counts: Float64s) -> Float64s:
    """Normalised pointwise mutual information, with one occurrence left out."""
    uses, total, sure = kinds.uses, kinds.uses.sum(), np.maximum(counts - 1, 1)
    return np.log(sure * total / (uses[first] * uses[second])) / np.log(total / sure + 1e-9)


def _collocations(
    kinds: WordClasses, first: Records, second: Records, counts: Float64s, strength: Float64s
) -> Bools:
    """Pairs that are far commoner than chance, unless one word is just a value of the other."""
    uses, total = kinds.uses, kinds.uses.sum()
    forward, backward = counts / uses[first], counts / uses[second]
    joined = (counts >= 3) & (strength > _COLLOCATION)
    for word, share in ((first, forward), (second, backward)):
        # "play" has many followers that follow nothing else, and none of them stands out.
        exclusive = tally(word, forward * backward, len(uses))
        top = np.zeros(len(uses))
        np.maximum.at(top, word, share)
        joined &= (exclusive[word] - forward * backward < _EXCLUSIVE) | (top[word] > _DOMINANT)
    commonest = np.maximum(uses[first], uses[second]) / total
    joined &= commonest < np.where(
        np.maximum(forward, backward) > _DEPENDENT, _GRAMMATICAL, _COMMON
    )
    joined |= np.minimum(forward, backward) > _MUTUAL
    return joined & ~kinds.rare[first] & ~kinds.rare[second]


def _rare_runs(kinds: WordClasses, first: Records, second: Records) -> Bools:
    """Rare words in a row are the unequal part between shared context."""
    return (kinds.kind[first] == SHAPELESS) & (kinds.kind[second] == SHAPELESS)
