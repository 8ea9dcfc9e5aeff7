"""Unite classes that keep much the same company.

With enough text any two cities differ significantly, and the exchange algorithm parts them. What
matters to a reader is how much they differ, so this goes by the overlap of their neighbours.
"""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s
from ablstream.cluster.exchange import EDGE, merge_pairs
from ablstream.cluster.memory import NO_ID

_ALIKE = 0.72  # Bhattacharyya coefficient, as a geometric mean of the two sides
_LOYALTY = 0.06  # so much less keeps a published class together, and so much more unites two
_ROUNDS = 12


def merge_alike(
    pairs: csr_array, classes: Int32s, before: Int32s, frozen: Bools, size: int
) -> Int32s:
    """`before` holds each item's last id. Two classes with `frozen` items are never united."""
    counts = merge_pairs(pairs, classes, size).toarray().astype(np.float32)
    origins = _origins(classes, before, size)
    fixed = np.bincount(classes, frozen, size) > 0
    labels = np.arange(size, dtype=np.int32)
    merged = labels.copy()
    for _ in range(_ROUNDS):
        likeness = _likeness(counts)
        published = np.outer(origins != NO_ID, origins != NO_ID)
        likeness += _LOYALTY * published * np.where(origins[:, None] == origins, 1, -1)
        likeness[np.outer(fixed, fixed)] = 0
        likeness[EDGE] = likeness[:, EDGE] = likeness[labels, labels] = 0
        nearest, uses = likeness.argmax(axis=1), counts.sum(axis=1)
        smaller = (uses < uses[nearest]) | ((uses == uses[nearest]) & (labels > nearest))
        leaving = (nearest[nearest] == labels) & smaller & (likeness[labels, nearest] > _ALIKE)
        if not leaving.any():
            break
        homes = nearest[leaving]
        for table in (counts, counts.T):
            table[homes] += table[leaving]
            table[leaving] = 0
        fixed[homes] |= fixed[leaving]
        origins[homes] = np.where(origins[homes] == NO_ID, origins[leaving], origins[homes])
        merged = np.where(leaving, nearest, labels)[merged]
    return merged[classes].astype(np.int32)


def _likeness(counts: Float64s) -> Float64s:
    """1 for the same neighbours, and 0 for no more in common than with any phrase at all."""
    overlap, chance = np.float32(1), np.float32(1)
    for side in (counts, counts.T):
        roots = np.sqrt(side / side.sum(axis=1, keepdims=True).clip(1))
        overlap = overlap * (roots @ roots.T)
        chance = chance * (roots @ np.sqrt(side.sum(axis=0) / side.sum()))
    chance = np.sqrt(np.minimum.outer(chance, chance))
    return (np.sqrt(overlap) - chance) / (1 - chance).clip(1e-3)


def _origins(classes: Int32s, before: Int32s, size: int) -> Int32s:
    """The id that most of each class's published items had."""
    known = before != NO_ID
    (labels, ids), counts = np.unique([classes[known], before[known]], axis=1, return_counts=True)
    origins = np.full(size, NO_ID, np.int32)
    order = np.argsort(counts, kind="stable")
    origins[labels[order]] = ids[order]
    return origins
