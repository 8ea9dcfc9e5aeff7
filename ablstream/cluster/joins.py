"""Which neighbouring words belong to one phrase, judged by the trees' counts and branching."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Records
from ablstream.cluster.exchange import EDGE
from ablstream.cluster.kinds import SHAPELESS, Kinds

_COLLOCATION = 0.6  # normalised pointwise mutual information
_MUTUAL = 0.6  # each word of a fixed pair has the other beside it this often
_CONTENT = 2e-4  # content words are of a kind whose words are each rarer than this
_COMMON = 5e-3  # and function words are commoner than this
_BOUND = 0.5  # a unit of measure follows a number this often


class Joins:
    """A verdict on each pair of units that the stream holds."""

    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        entries = kinds.pairs.tocoo()
        first, second, counts = entries.row, entries.col, entries.data.astype(float)
        self._numeric = numeric = _numeric(kinds)
        content = _content(kinds) & ~numeric
        measure = _measures(kinds, numeric)
        joined = _collocations(kinds, first, second, counts) & (numeric[first] | ~numeric[second])
        joined |= content[first] & content[second]
        joined |= numeric[first] & measure[second]
        joined |= _share_beside(kinds, kinds.pairs @ numeric)[first] * numeric[second] > _BOUND + (
            kinds.uses[first] > 3e-3 * kinds.uses.sum()
        )
        joined &= (first != EDGE) & (second != EDGE)
        self._joined = csr_array((joined, kinds.pairs.indices, kinds.pairs.indptr), entries.shape)
        self._joined = self._joined.copy()
        self._joined.eliminate_zeros()

    def between(self, first: Records, second: Records) -> Bools:
        return self._joined[first, second] if len(first) else np.zeros(0, bool)

    def in_text(self, units: Int32s) -> Bools:
        """Whether each position belongs with the one before."""
        before, after = np.roll(units, 1), np.roll(units, -1)
        joined = self.between(before, units)
        # A word that mostly comes two after a number takes in the link: "15th of march".
        kinds = self._kinds
        counted = self._numeric[before] & (units != EDGE)
        trailing = np.bincount(after, counted, len(kinds.kind))
        seen = np.bincount(kinds.kind, np.bincount(units, minlength=len(kinds.kind)), 256)
        share = (np.bincount(kinds.kind, trailing, 256) / seen.clip(1))[kinds.kind]
        bound = (share > _BOUND) & ~self._numeric & ~kinds.rare
        bound &= kinds.uses < 3e-3 * kinds.uses.sum()
        link = counted & bound[after] & (after != EDGE) & ~_measures(kinds, self._numeric)[units]
        return joined | link | np.roll(link, 1)


def _collocations(kinds: Kinds, first: Records, second: Records, counts: Float64s) -> Bools:
    """Pairs that are far commoner than chance, unless one word is just a value of the other."""
    uses, total = kinds.uses, kinds.uses.sum()
    forward, backward = counts / uses[first], counts / uses[second]
    sure = np.maximum(counts - 1, 1)
    strength = np.log(sure * total / (uses[first] * uses[second])) / np.log(total / sure + 1e-9)
    joined = (counts >= 3) & (strength > _COLLOCATION)
    for word, share in ((first, forward), (second, backward)):
        # "play" has many followers that follow nothing else; "san" has one above all.
        exclusive = np.bincount(word, forward * backward, len(uses))
        top = np.zeros(len(uses))
        np.maximum.at(top, word, share)
        joined &= ~((exclusive > 0.4) & (top < 0.55))[word]
        joined &= uses[word] < 0.03 * total
    common = np.maximum(uses[first], uses[second]) > _COMMON * total
    joined &= ~common | (np.maximum(forward, backward) > 0.8)
    joined |= np.minimum(forward, backward) > _MUTUAL
    return joined & ~kinds.rare[first] & ~kinds.rare[second]


def _content(kinds: Kinds) -> Bools:
    frequency = np.log(kinds.uses.clip(1) / kinds.uses.sum().clip(1))
    return (kinds.mean_in_kind(kinds.uses * frequency) < np.log(_CONTENT)) | (
        kinds.kind == SHAPELESS
    )


def _numeric(kinds: Kinds) -> Bools:
    """Numerals, and the words that stand where they do: "seven"."""
    numerals = kinds.kind > SHAPELESS
    numerals[: len(kinds.words)] = [word[:1].isdigit() for word in kinds.words]
    return numerals | (kinds.mean_in_kind(kinds.uses * numerals) > 0.25)


def _share_beside(kinds: Kinds, counts: Float64s) -> Float64s:
    """Counts as a share of each unit's uses, smoothed towards its kind's."""
    return (counts + 2 * kinds.mean_in_kind(counts)) / (kinds.uses + 2)


def _measures(kinds: Kinds, numeric: Bools) -> Bools:
    """Words that mostly follow a number, and can end an utterance: "pm", "people", "days"."""
    ending = kinds.pairs[:, [EDGE]].toarray()[:, 0].astype(float)
    can_end = _share_beside(kinds, ending) > 0.02
    return (_share_beside(kinds, kinds.pairs.T @ numeric.astype(float)) > _BOUND) & can_end
