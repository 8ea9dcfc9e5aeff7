"""Unite clusters, a pair at a time, by their neighbours or by their wording."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Records, tally
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import indicator

Linkage = Callable[[Float64s, Records], Float64s]

_LARGE = 1.2  # the power of a cluster's size in its linkage; over 1 favours even sizes
_PUBLISHED = 0.4  # what the linkage of two published intents counts for


def merge_neighbours(walk: csr_array, labels: Int32s, most: int, old: Bools) -> Int32s:
    """By average linkage, down to `most` or until none are linked. `old` is for each label."""
    sizes, old = tally(labels, None, len(old)), old.copy()

    def linkage(links: Float64s, rows: Records) -> Float64s:
        weights = sizes.clip(1) ** -_LARGE
        both = np.where(np.outer(old[rows], old), _PUBLISHED, 1)
        return links[rows] * np.outer(weights[rows], weights) * both

    return _agglomerate(_links(walk, labels, len(old)), linkage, sizes, [old], most, 0)[labels]


def merge_entangled(walk: csr_array, labels: Int32s) -> Int32s:
    """Unite clusters whose utterances are each other's neighbours nearly as often as their own."""
    sizes = tally(labels, None, 0)
    links = _links(walk, labels, len(sizes))
    return _agglomerate(links, _cosines, sizes, [], 1, tuning.ENTANGLED)[labels]


def merge_alike(wording: csr_array, labels: Int32s) -> Int32s:
    """Unite clusters that differ only in their slots' values."""
    sizes = tally(labels, None, 0)
    sums = indicator(labels, len(sizes)).T @ wording
    products = (sums @ sums.T).toarray().astype(float)
    return _agglomerate(products, _cosines, sizes, [], 1, tuning.SAME_WORDING)[labels]


def _links(walk: csr_array, labels: Int32s, size: int) -> Float64s:
    """[cluster, cluster]: the steps between them, either way."""
    pairs = size * labels.repeat(np.diff(walk.indptr)) + labels.take(walk.indices)
    links = tally(pairs, walk.data, size * size).reshape(size, size)
    return links + links.T


def _cosines(products: Float64s, rows: Records) -> Float64s:
    lengths = np.sqrt(products.diagonal()).clip(1e-9)
    return products[rows] / np.outer(lengths[rows], lengths)


def _agglomerate(
    table: Float64s,
    linkage: Linkage,
    sizes: Float64s,
    sums: list[Records],
    fewest: int,
    least: float,
) -> Int32s:
    """Each cluster's new label.

    The rows and columns of `table`, `sizes` and the arrays in `sums` are added up in place.
    """
    homes = np.arange(len(sizes), dtype=np.int32)

    def scores_of(rows: Records) -> Float64s:
        allowed = np.outer(sizes[rows] > 0, sizes > 0)
        allowed[np.arange(len(rows)), rows] = False
        return np.where(allowed, linkage(table, rows), 0)

    scores = scores_of(homes)
    best = scores.max(axis=1)  # never too low, and put right when it is chosen
    for _ in range(np.count_nonzero(sizes) - fewest):
        while best[one := best.argmax()] > (top := scores[one].max()):
            best[one] = top
        if top <= least:
            break
        other = scores[one].argmax()
        homes[homes == other] = one
        for array in (table, table.T, sizes, *sums):
            array[one] += array[other]
        sizes[other] = scores[other] = scores[:, other] = 0
        scores[one] = scores[:, one] = scores_of(np.array([one]))[0]
        best = np.maximum(best, scores[one])
        best[one] = scores[one].max()
    return homes
