"""Agglomerative clustering by average linkage over a weighted graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float64s, Int64s

CHANCE = 1 + 1e-6  # a lift below this is no more than chance would give


class Merge(NamedTuple):
    staying: int
    joining: int
    linkage: float
    lift: float  # the links between the two, over those that chance would give them


def agglomerate(links: Float64s, products: Float64s, share: float = 1) -> Iterator[Merge]:
    """Merge the pair of greatest linkage, until one cluster is left, in about O(n²).

    Linkage is their lift, which counts for more the smaller one of them is, plus the squared odds
    of their cosine. `products` has their dot products, or zeros. Both tables are used up. Lift is
    reckoned as in a graph of which this one is only a `share`.
    """
    sizes, unmerged = links.sum(axis=1).clip(1e-30), np.ones(len(links), bool)
    total = sizes.sum()

    def linkage(rows: Int64s) -> Float64s:
        lift = links[rows] * total / share / np.outer(sizes[rows], sizes) + 1e-9
        lift[lift < CHANCE] *= 1e-6  # so it only decides the order of the last merges
        smallness = np.sqrt(total / max(len(sizes), 1) / np.minimum.outer(sizes[rows], sizes))
        lengths = np.sqrt(products.diagonal()).clip(1e-9)
        cosines = products[rows] / np.outer(lengths[rows], lengths)
        odds = cosines / (1 - cosines).clip(1e-9)
        scores = np.where(unmerged, lift * smallness + odds**2, -1)
        scores[np.arange(len(rows)), rows] = -1
        return scores

    scores = linkage(np.arange(len(links)))
    best = scores.max(axis=1, initial=-1)  # never too low, and put right when it is chosen
    for _ in range(len(links) - 1):
        while best[one := int(best.argmax())] > (top := scores[one].max()):
            best[one] = top
        other = int(scores[one].argmax())
        yield Merge(one, other, top, links[one, other] * total / sizes[one] / sizes[other])
        for table in (links, links.T, products, products.T, sizes):
            table[one] += table[other]
        unmerged[other], scores[other], scores[:, other] = False, -1, -1
        scores[one] = scores[:, one] = linkage(np.array([one]))[0]
        best = np.maximum(best, scores[one])
