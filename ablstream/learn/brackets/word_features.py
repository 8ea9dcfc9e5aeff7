"""Describe each unit of the lexicon by how it behaves, in terms that mean the same in any language.

Everything here follows from the counts of neighbouring words that the trees supply.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s
from ablstream.learn.brackets.tuning import PRIOR, RATIO_FLOOR


class Units(NamedTuple):
    """One entry for each unit. A shape stands for many rare words."""

    pairs: csr_array  # [a, b]: utterances in which b follows a
    types: Float64s  # how many words it stands for
    letters: Float64s  # their mean length
    shapes: Int64s  # the unit that it would be if it were rare
    rare: Bools
    numeral: Bools


def describe_words(units: Units, classes: Int32s) -> Float64s:
    """A row of features for each unit, each with a spread of about 1."""
    sides = before, after = units.pairs.T.tocsr(), units.pairs
    counts = after.sum(axis=1)
    total = counts[1:].sum() + 1
    share = np.append(0, counts[1:]) / total
    typical = counts / units.types + 0.5
    # Rare words resemble each other more than they resemble the common words of their class.
    votes = np.append(0, np.minimum(counts[1:], 10 * units.types[1:]))

    def mean_by(groups: Int32s | Int64s, values: Float64s) -> Float64s:
        overall = votes @ values / (votes.sum() + 1)
        sums, sizes = np.bincount(groups, votes * values), np.bincount(groups, votes)
        return ((sums + PRIOR * overall) / (sizes + PRIOR))[groups]

    def smooth(sums: Float64s) -> tuple[Float64s, Float64s, Float64s]:
        """A mean over occurrences: the unit's own, its class's and its ending's."""
        own = sums / (counts + 1e-9)
        by_class, by_shape = mean_by(classes, own), mean_by(units.shapes, own)
        return (sums + PRIOR * (by_class + by_shape) / 2) / (counts + PRIOR), by_class, by_shape

    def standard(values: Float64s) -> Float64s:
        centred = values - share @ values
        return centred / np.sqrt(share @ centred**2 + 1e-9)

    def around(side: csr_array, values: Float64s) -> Float64s:
        return standard(smooth(side @ np.append(0, values[1:]))[0])

    commonness = standard(np.log(typical))
    frequency = [
        commonness,
        np.log(np.minimum(typical, 200)) / 2 - 1.5,
        _share_of_commoner(typical, share) * 3 - 1.5,
        standard(mean_by(classes, commonness)),
        standard(mean_by(classes, units.rare.astype(float))),
    ]
    letters = standard(np.log(units.letters + 1))

    boundary, chance = (np.arange(len(counts)) == 0).astype(float), (counts[0] + 1) / total
    edges = [
        np.log(rate / chance + RATIO_FLOOR) / 1.5 for s in sides for rate in smooth(s @ boundary)
    ]

    branching = []
    for side in sides:
        repeats, company = _repeats(side, units.rare), _company(side, classes)
        usual = company.sum(axis=0) / (company.sum() + 1) + 1e-9
        own = (company + PRIOR * usual) / (counts + PRIOR)[:, None]
        branching += [
            standard(np.log(smooth(repeats / np.maximum(counts - 1, 1))[0] + RATIO_FLOOR)),
            standard(smooth(counts * (own * np.log(own / usual)).sum(axis=1))[0]),
            standard(smooth(side @ np.append(0, 1 / np.sqrt(typical[1:])))[0]),
        ]

    starts, ends = edges[0], edges[3]
    neighbours = []
    for side in sides:
        near = [around(side, f) for f in (commonness, starts, ends, letters, *branching[::3])]
        neighbours += [*near, around(side, near[0]), around(side, near[1 if side is before else 2])]
    return np.column_stack(
        [*frequency, letters, units.rare, units.numeral, *edges, *branching, *neighbours]
    )


def _share_of_commoner(typical: Float64s, share: Float64s) -> Float64s:
    """How much of the text is commoner words: a rank that does not depend on the stream's size."""
    _, rank = np.unique(-typical, return_inverse=True)
    shares = np.bincount(rank, share)
    return (np.cumsum(shares) - shares / 2)[rank]


def _repeats(side: csr_array, rare: Bools) -> Float64s:
    """Ordered pairs of a unit's occurrences that have the same word beside them."""
    same = csr_array((side.data * (side.data - 1), side.indices, side.indptr), side.shape)
    return same @ np.append(0.0, ~rare[1:])


def _company(side: csr_array, classes: Int32s) -> Float64s:
    """[unit, class]: how often a word of the class stands on this side of the unit."""
    shape = (len(classes), classes.max() + 1)
    return csr_array((side.data, classes[side.indices], side.indptr), shape).toarray()
