"""Agglomerative clustering by average linkage over the graph of neighbours."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float64s, Int32s, Records, tally


def links_between(walk: csr_array, labels: Int32s, size: int) -> Float64s:
    """[cluster, cluster]: the steps between them, as a mean of both ways."""
    pairs = size * labels.repeat(np.diff(walk.indptr)) + labels.take(walk.indices)
    links = tally(pairs, walk.data, size * size).reshape(size, size)
    return (links + links.T) / 2


def agglomerate(links: Float64s, products: Float64s) -> Iterator[tuple[int, int, float]]:
    """Each merge in turn: the cluster that stays, the one that joins it, and their linkage.

    Linkage is the links between two clusters over those that chance would give them, plus the
    squared odds c / (1 - c) of the cosine c of their wording, whose dot products are in `products`.
    The first finds other wordings of one request, and the second one wording with other values.
    """
    links, products, sizes = links.copy(), products.copy(), links.sum(axis=1)
    unmerged = np.ones(len(links), bool)

    def linkage(rows: Records) -> Float64s:
        lengths = np.sqrt(products.diagonal()).clip(1e-9)
        cosines = products[rows] / np.outer(lengths[rows], lengths)
        lift = links[rows] * sizes.sum() / np.outer(sizes[rows], sizes).clip(1e-9)
        scores = np.where(unmerged, lift + (cosines / (1 - cosines).clip(1e-9)) ** 2, -1)
        scores[np.arange(len(rows)), rows] = -1
        return scores

    scores = linkage(np.arange(len(links)))
    best = scores.max(axis=1, initial=-1)  # never too low, and put right when it is chosen
    for _ in range(len(links) - 1):
        while best[one := best.argmax()] > (top := scores[one].max()):
            best[one] = top
        other = scores[one].argmax()
        yield int(one), int(other), float(top)
        for table in (links, links.T, products, products.T, sizes):
            table[one] += table[other]
        sizes[other], unmerged[other] = 0, False
        scores[other] = scores[:, other] = -1
        scores[one] = scores[:, one] = linkage(np.array([one]))[0]
        best = np.maximum(best, scores[one])
