"""Spherical k-means that starts from the published intents, and Ward's merging of its clusters."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Records
from ablstream.learn.intents import tuning
from ablstream.learn.intents.neighbours import unit_rows

NEW = -1

_ROUNDS = 5
_POINTS_A_SEED = 12  # that seeds are drawn among
_ROWS_AT_ONCE = 2048


def indicator(labels: Records, size: int) -> csr_array:
    """[item, label]."""
    cells = (np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1, dtype=np.int32))
    return csr_array(cells, shape=(len(labels), size))


def kmeans(points: Float32s, before: Int32s, more: int, random: np.random.Generator) -> Int32s:
    """Labels that continue those in `before`, and up to `more` seeded among the NEW points."""
    old = np.flatnonzero(before != NEW)
    centres = unit_rows(indicator(before[old], before.max() + 1).T @ points[old])
    fresh = np.flatnonzero(before == NEW)[: _POINTS_A_SEED * more]
    centres = np.concatenate([centres, _seeds(points[fresh], centres, more, random)])
    # Centres need only a fair part of a large sample, and any first part is one.
    part = slice(max(20 * len(centres), 20_000))
    for _ in range(_ROUNDS):
        sums = (
            indicator(_nearest(points[part], centres, before[part]), len(centres)).T @ points[part]
        )
        centres = np.where(sums.any(axis=1, keepdims=True), unit_rows(sums), centres)
    return _nearest(points, centres, before)


def merge_clusters(points: Float32s, labels: Int32s, most: int, old: Bools, fixed: Bools) -> Int32s:
    """Unite the cheapest pair (Ward 1963) until there are `most`, and then all that are alike.

    Both flags are for each label. Two `old` clusters are dearer, and two `fixed` ones stay apart.
    """
    size, old, fixed = len(old), old.copy(), fixed.copy()
    counts = np.bincount(labels, minlength=size).astype(np.float32)
    sums = indicator(labels, size).T @ points
    centres, home = unit_rows(sums), np.arange(size, dtype=np.int32)

    def gaps_of(rows: Records) -> Float32s:
        gaps = (1 - centres[rows] @ centres.T) * (1 + np.outer(old[rows], old))
        gaps[np.outer(fixed[rows], fixed) | ~np.outer(counts[rows] > 0, counts > 0)] = np.inf
        gaps[np.arange(len(rows)), rows] = np.inf
        return gaps.astype(np.float32)

    def costs_of(rows: Records) -> Float32s:
        sizes = counts.clip(1)
        return gaps[rows] / (1 / sizes[rows, None] + 1 / sizes)

    gaps = gaps_of(home)
    costs = costs_of(home)
    while True:
        crowded = np.count_nonzero(counts) > most
        one, other = divmod(int((costs if crowded else gaps).argmin()), size)
        if not gaps[one, other] < (np.inf if crowded else 1 - tuning.ALIKE):
            return home[labels]
        home[home == other] = one
        for array in (counts, sums, old, fixed):
            array[one] += array[other]
        counts[other], row = 0, np.array([one])
        centres[row] = unit_rows(sums[row])
        gaps[one] = gaps[:, one] = gaps_of(row)[0]
        costs[one] = costs[:, one] = costs_of(row)[0]
        gaps[other] = gaps[:, other] = costs[other] = costs[:, other] = np.inf


def _seeds(
    points: Float32s, centres: Float32s, count: int, random: np.random.Generator
) -> Float32s:
    """Greedy k-means++: of a few points drawn far from every centre, the one that helps most."""
    gaps = 1 - (points @ centres.T).max(axis=1, initial=-1)
    seeds: list[int] = []
    while len(seeds) < count and gaps.max(initial=0) > 1e-4:
        bounds = np.cumsum(gaps.clip(0) ** 2)
        drawn = np.searchsorted(bounds, random.random(4) * bounds[-1]).clip(0, len(gaps) - 1)
        after = np.minimum(gaps, 1 - points[drawn] @ points.T)
        best = after.sum(axis=1).argmin()
        seeds.append(drawn[best])
        gaps = after[best]
    return points[seeds]


def _nearest(points: Float32s, centres: Float32s, before: Int32s) -> Int32s:
    labels = np.empty(len(points), np.int32)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        cosines, homes = points[part] @ centres.T, before[part]
        cosines[np.arange(len(homes)), homes] += tuning.LOYALTY * (homes != NEW)
        labels[part] = cosines.argmax(axis=1)
    return labels
