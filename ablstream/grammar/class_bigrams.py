"""How classes follow each other and spell new phrases: counts, and the weights made from them."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float64s, Int32s, Records, group_starts, ranges, tally
from ablstream.grammar.semi_markov import ALONE, BLOCK, FIRST, LAST, MIDDLE, Weights
from ablstream.grammar.word_shapes import KINDS

EDGE = 0  # the class that stands before and after every sentence
PLACES = 4
_DISCOUNT = 0.7
_SELDOM = 4  # a step seen more often says nothing of steps unseen
_PLACE_PRIOR = np.array([0.8, 0.2, 0.3, 0.7])
_RIVAL_PLACE = [FIRST, ALONE, LAST, MIDDLE]


class ClassBigrams(NamedTuple):
    follows: Float64s  # [class, next class]
    spelled: Float64s  # [kind, place, class]: the words of phrases that were new to the class
    novelty: Float64s  # [class]: the chance that its next phrase is no member
    kind_uses: Float64s

    def weights(
        self, rows: Records, classes: Records, uses: Float64s, surprise: Float64s, table_size: int
    ) -> Weights:
        """For members at these sorted `rows`.

        A member's `surprise` is minus the log chance of its words, given their kinds.
        """
        size = len(self.novelty)
        shares = uses / tally(classes, uses, size).clip(1e-9)[classes]
        recalled = shares * (1 - self.novelty.clip(max=0.9))[classes] * np.exp(surprise.clip(0, 99))
        padding = (0, -size % BLOCK)
        return Weights(
            np.pad(follow_chances(self.follows), padding).astype(np.float32, "C"),
            np.pad(self._spelling_chances(), ((0, 0), (0, 0), padding)).astype(np.float32, "C"),
            group_starts(rows, table_size),
            classes.astype(np.int32),
            recalled,
        )

    def _spelling_chances(self) -> Float64s:
        """Backs off to the class's words in any place, and then to the stream's."""
        spelled, totals = self.spelled, self.spelled.sum(axis=0)
        overall = (self.kind_uses + 0.1) / (self.kind_uses + 0.1).sum()
        anywhere = (spelled.sum(axis=1) + 3 * overall[:, None]) / (totals.sum(axis=0) + 3)
        discounts = np.minimum(spelled, _DISCOUNT)
        chances = spelled - discounts + (discounts.sum(axis=0) + 0.5) * anywhere[:, None, :]
        places = totals + _PLACE_PRIOR[:, None]
        chances *= places / (places + places[_RIVAL_PLACE]) / (totals + 0.5)
        chances[:, [ALONE, FIRST]] *= self.novelty
        chances = chances.clip(1e-10)  # smaller products would be denormal, and slow
        chances[:, :, EDGE] = 0
        return chances


def follow_chances(follows: Float64s) -> Float64s:
    """Each row of counts as probabilities, smoothed after Kneser and Ney."""
    versatility = np.count_nonzero(follows, axis=0) + 0.1
    discounts = np.minimum(follows, _DISCOUNT) * (follows <= _SELDOM)
    spare = np.outer(discounts.sum(axis=1) + 0.1, versatility / versatility.sum())
    counts = follows - discounts + spare
    return counts / counts.sum(axis=1, keepdims=True)


def count_follows(classes: Records, size: int, weights: Records | None = None) -> Float64s:
    """Neighbours in a sequence that ends with the edge."""
    cells = np.roll(classes, 1).astype(np.int64) * size + classes
    return tally(cells, weights, size * size).reshape(size, size)


def count_spelled(
    kinds: Int32s, starts: Records, lengths: Records, classes: Records, size: int
) -> Float64s:
    """The kinds of word in these spans of a text, by place and class."""
    positions = ranges(starts, lengths)
    first = positions == np.repeat(starts, lengths)
    last = positions == np.repeat(starts + lengths - 1, lengths)
    places = np.where(first, np.where(last, ALONE, FIRST), np.where(last, LAST, MIDDLE))
    cells = (kinds[positions] * PLACES + places) * size + np.repeat(classes, lengths)
    return tally(cells, None, KINDS * PLACES * size).reshape(KINDS, PLACES, size)


def word_surprise(kinds: Records, uses: Float64s, kind_uses: Float64s) -> Float64s:
    return np.log(kind_uses[kinds].clip(1) / uses.clip(1))
