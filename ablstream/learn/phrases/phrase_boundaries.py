"""Which neighbouring words belong to one phrase, judged by the trees' counts and branching."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.phrases.quantities import Quantities
from ablstream.learn.phrases.substitution import substitutable
from ablstream.text.word_shapes import SHAPELESS, WORD_CLASSES
from ablstream.trees.evidence import Evidence


class PhraseBoundaries:
    """A verdict on each pair of units that the stream holds."""

    def __init__(self, evidence: Evidence, words: WordClasses) -> None:
        self._evidence, self._words = evidence, words
        self._quantities = quantities = Quantities(evidence, words)
        entries = words.pairs.tocoo()
        first, second, counts = entries.row, entries.col, entries.data.astype(float)
        joined = _collocate(words, first, second, counts)
        joined &= quantities.numeric[first] | ~quantities.numeric[second]
        names = _parts_of_names(words)
        joined |= (names[first] & names[second]) | quantities.joins(first, second)
        joined |= substitutable(words, first, second, counts)
        joined &= (first != EDGE) & (second != EDGE)
        self._joined = count_pairs(first[joined], second[joined], entries.shape)

    def between(self, first: Records, second: Records) -> Bools:
        return self._joined[first, second] > 0 if len(first) else np.zeros(0, bool)

    def in_text(self, units: Int32s) -> Bools:
        """Whether each position belongs with the one before."""
        links = self._quantities.links(units)
        return self.between(np.roll(units, 1), units) | links | np.roll(links, 1)

    def neighbours(self, rows: Int64s) -> tuple[csr_array, csr_array]:
        """[phrase, word class] before and after, in the whole stream, where it is not joined."""
        words, table, shape = self._words, self._evidence.phrases, (len(rows), WORD_CLASSES)
        left, right = self._evidence.left[rows].tocoo(), self._evidence.right[rows].tocoo()
        before, after = words.unit_of[left.col], words.unit_of[right.col]
        opens = ~self.between(before, words.unit_of[table.first[rows]][left.row])
        closes = ~self.between(words.unit_of[table.last[rows]][right.row], after)
        return (
            count_pairs(left.row[opens], words.class_of[before[opens]], shape, left.data[opens]),
            count_pairs(
                right.row[closes], words.class_of[after[closes]], shape, right.data[closes]
            ),
        )


def _collocate(words: WordClasses, first: Records, second: Records, counts: Float64s) -> Bools:
    """Whether each pair is far commoner than chance, or its words hardly occur apart."""
    uses, total, sure = words.uses, words.uses.sum(), np.maximum(counts - 1, 1)  # one left out
    information = np.log(sure * total / (uses[first] * uses[second])) / np.log(total / sure + 1e-9)
    commoner = np.maximum(words.shares[first], words.shares[second])
    information *= (counts >= 3) & (commoner < tuning.STOP_WORD_SHARE)
    mutual = counts > tuning.MUTUAL * np.maximum(uses[first], uses[second])
    return ((information > tuning.COLLOCATION) | mutual) & ~words.rare[first] & ~words.rare[second]


def _parts_of_names(words: WordClasses) -> Bools:
    """Rare words, and those that keep their company: a run is the unequal part of an alignment."""
    rare = words.class_of == SHAPELESS
    company = words.share_of_uses((words.pairs @ rare + words.pairs.T @ rare) / 2)
    seldom = (words.shares < tuning.NAME_SHARE) & ~words.rare
    return rare | (seldom & (company > tuning.NAME_RARE_NEIGHBOURS))
