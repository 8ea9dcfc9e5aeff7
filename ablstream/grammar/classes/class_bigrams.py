"""How classes follow each other and spell new phrases: counts, and the chances made from them."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Float64s, Int64s, tally
from ablstream.text.word_shapes import WORD_CLASSES

EDGE = 0  # the class that stands before and after every sentence
ALONE, FIRST, MIDDLE, LAST = range(4)  # a word's place in a spelled phrase
BLOCK = 64  # classes are padded to a multiple of this, and read so many at a time
PLACES = LAST + 1
PRIOR = 0.5  # Jeffreys's, added to each count
SELDOM = 4  # what is seen more often than this says nothing of what is unseen
_DISCOUNT = 0.7
_RIVAL_PLACE = [FIRST, ALONE, LAST, MIDDLE]


class Counts(NamedTuple):
    """The cells of a sparse table."""

    cells: Int64s  # [axis, cell]
    values: Float64s


class ClassBigrams(NamedTuple):
    follows: Counts  # [class, next class]
    spelled: Counts  # [word class, place, class]: the words of phrases that were new to the class
    novelty: Float64s  # [class]: the chance that its next phrase is no member
    word_class_uses: Float64s

    def renumbered(self, numbers: Int64s, size: int) -> "ClassBigrams":
        """With class c as `numbers[c]`, or left out if that is negative."""
        pairs, spelled = numbers[self.follows.cells], self.spelled.cells.copy()
        spelled[2] = numbers[spelled[2]]
        paired, spelling, kept = (pairs >= 0).all(axis=0), spelled[2] >= 0, numbers >= 0
        return ClassBigrams(
            Counts(pairs[:, paired], self.follows.values[paired]),
            Counts(spelled[:, spelling], self.spelled.values[spelling]),
            tally(numbers[kept], self.novelty[kept], size),
            self.word_class_uses,
        )

    def follow_chances(self) -> Float32s:
        """[class, next class], smoothed after Kneser and Ney."""
        size, ((first, second), counts) = len(self.novelty), self.follows
        versatility = tally(second, None, size) + PRIOR
        discounts = np.minimum(counts, _DISCOUNT) * (counts <= SELDOM)
        totals = tally(first, counts, size) + PRIOR
        spare = (tally(first, discounts, size) + PRIOR) / totals / versatility.sum()
        chances = np.outer(spare.astype(np.float32), versatility.astype(np.float32))
        chances[first, second] += (counts - discounts) / totals[first]
        return chances

    def spelling_chances(self, size: int) -> Float32s:
        """For the first classes. Backs off to their words in any place, then to the stream's."""
        cells, values = self.spelled
        spelled = np.zeros((WORD_CLASSES, PLACES, size))
        spelled[tuple(cells[:, cells[2] < size])] = values[cells[2] < size]
        totals, overall = spelled.sum(axis=0), self.word_class_uses + PRIOR
        anywhere = spelled.sum(axis=1) + 3 * overall[:, None] / overall.sum()
        anywhere /= totals.sum(axis=0) + 3
        discounts = np.minimum(spelled, _DISCOUNT)
        chances = spelled - discounts + (discounts.sum(axis=0) + PRIOR) * anywhere[:, None, :]
        places = totals + PRIOR
        chances *= places / (places + places[_RIVAL_PLACE]) / (totals + PRIOR)
        chances[:, [ALONE, FIRST]] *= self.novelty[:size]
        chances = chances.clip(1e-10)  # smaller products would be denormal, and slow
        chances[:, :, self.novelty[:size] == 0] = 0
        return chances.astype(np.float32)
