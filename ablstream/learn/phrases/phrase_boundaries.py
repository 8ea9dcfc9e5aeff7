"""Which neighbouring words belong to one phrase, judged by the trees' counts and branching."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.phrases.quantities import Quantities
from ablstream.text.phrase_table import ABSENT
from ablstream.text.word_shapes import SHAPELESS, WORD_CLASSES
from ablstream.trees.evidence import Evidence

_APART, _NEARLY_JOINED, _JOINED = range(3)


class PhraseBoundaries:
    """A verdict on each pair of units that the stream holds."""

    def __init__(self, evidence: Evidence, words: WordClasses) -> None:
        self._evidence, self._words = evidence, words
        self._quantities = quantities = Quantities(evidence, words)
        entries = words.pairs.tocoo()
        first, second, counts = entries.row, entries.col, entries.data.astype(float)
        strength = _collocation(words, first, second, counts)
        strength *= quantities.numeric[first] | ~quantities.numeric[second]
        names = _parts_of_names(words)
        joined = (strength > 1) | (names[first] & names[second]) | quantities.joins(first, second)
        verdicts = np.where(joined, _JOINED, (strength > tuning.NEARLY) * _NEARLY_JOINED)
        kept = (verdicts != _APART) & (first != EDGE) & (second != EDGE)
        self._verdicts = count_pairs(first[kept], second[kept], entries.shape, verdicts[kept])

        table = evidence.phrases
        self.last_units: Int32s = words.unit_of[table.last]  # [row of the evidence]
        self.first_units = self.last_units.copy()
        for level in table.levels[1:]:
            self.first_units[level] = self.first_units[table.prefix[level]]

    def between(self, first: Records, second: Records, verdict: int = _JOINED) -> Bools:
        return self._verdicts[first, second] >= verdict if len(first) else np.zeros(0, bool)

    def in_text(self, units: Int32s) -> Bools:
        """Whether each position belongs with the one before."""
        links = self._quantities.links(units)
        return self.between(np.roll(units, 1), units) | links | np.roll(links, 1)

    def throughout(self, nearly: bool = False) -> Bools:
        """[row]: whether all of its words are joined."""
        table, last = self._evidence.phrases, self.last_units
        whole = table.prefix == ABSENT
        for level in table.levels[1:]:
            rows = level.start + np.flatnonzero(whole[table.prefix[level]])
            verdict = _NEARLY_JOINED if nearly else _JOINED
            whole[rows] = self.between(last[table.prefix[rows]], last[rows], verdict)
        return whole

    def neighbours(self, rows: Int64s) -> tuple[csr_array, csr_array]:
        """[phrase, word class] before and after, in the whole stream, where it is not joined."""
        words, shape = self._words, (len(rows), WORD_CLASSES)
        left, right = self._evidence.left[rows].tocoo(), self._evidence.right[rows].tocoo()
        before, after = words.unit_of[left.col], words.unit_of[right.col]
        opens = ~self.between(before, self.first_units[rows][left.row])
        closes = ~self.between(self.last_units[rows][right.row], after)
        return (
            count_pairs(left.row[opens], words.class_of[before[opens]], shape, left.data[opens]),
            count_pairs(
                right.row[closes], words.class_of[after[closes]], shape, right.data[closes]
            ),
        )


def _collocation(words: WordClasses, first: Records, second: Records, counts: Float64s) -> Float64s:
    """Above 1 for a pair that is far commoner than chance, or that hardly branches."""
    uses, total, sure = words.uses, words.uses.sum(), np.maximum(counts - 1, 1)  # one left out
    information = np.log(sure * total / (uses[first] * uses[second])) / np.log(total / sure + 1e-9)
    commoner = np.maximum(words.shares[first], words.shares[second])
    information *= (counts >= 3) & (commoner < tuning.COMMON)
    mutual = counts / np.maximum(uses[first], uses[second])
    strength = np.maximum(information / tuning.COLLOCATION, mutual / tuning.MUTUAL)
    return strength * (~words.rare[first] & ~words.rare[second])


def _parts_of_names(words: WordClasses) -> Bools:
    """Rare words, and those that keep their company: a run is the unequal part of an alignment."""
    rare = words.class_of == SHAPELESS
    company = words.share_of_uses((words.pairs @ rare + words.pairs.T @ rare) / 2)
    return rare | ((company > tuning.NAME_COMPANY) & (words.shares < tuning.NAME) & ~words.rare)
