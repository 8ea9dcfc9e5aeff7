"""Unite classes that keep much the same company.

With enough text any two cities differ significantly, and the mixture parts them. What matters to
a reader is how much they differ, so this goes by the overlap of their neighbours and topics.
"""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.counts import root_shares, sum_rows

_ROUNDS = 12
_MOST_NOISE = 0.1


def merge_alike(views: list[csr_array], classes: Int32s, fixed: Bools) -> Int32s:
    """A class that is `fixed` may take others in, but joins none."""
    tables = [sum_rows(view, classes, len(fixed)).toarray() for view in views]
    labels = np.arange(len(fixed), dtype=np.int32)
    merged, looking = labels, np.flatnonzero(tables[0].any(axis=1))
    for _ in range(_ROUNDS):
        left, right, topics = (_likeness(table, looking) for table in tables)
        likeness = np.minimum(left, right) * (topics > tuning.SHARED_TOPICS)
        likeness[:, EDGE] = 0
        # A class joins a larger one that is staying. Fixed ones count as the largest.
        rank = np.lexsort((-labels, tables[0].sum(axis=1), fixed)).argsort()
        one, other = np.nonzero(likeness > tuning.ALIKE)
        order = np.argsort(likeness[one, other], kind="stable")
        pairs = np.array([looking[one], other])[:, order]
        smaller, larger = np.where(rank[pairs[0]] < rank[pairs[1]], pairs, pairs[::-1])
        free = (smaller != larger) & ~fixed[smaller]
        if not free.any():
            break
        nearest = labels.copy()
        nearest[smaller[free]] = larger[free]  # the last, and so the most alike, stands
        leaving = (nearest != labels) & (nearest[nearest] == nearest)
        for table in tables:
            np.add.at(table, nearest[leaving], table[leaving])
            table[leaving] = 0
        merged = np.where(leaving, nearest, labels)[merged]
        looking = np.union1d(smaller[free], larger[free])
    return merged[classes]


def _likeness(table: Int64s, rows: Int64s) -> Float32s:
    """1 for the same counts, and 0 for no more in common than with any phrase at all."""
    roots = root_shares(table)
    chance = roots @ root_shares(table.sum(axis=0))
    chance = np.minimum.outer(chance[rows], chance)
    # Few counts over many cells fall short of full overlap by about this much, by luck alone.
    noise = (np.count_nonzero(table, axis=1) / table.sum(axis=1).clip(1) / 4).clip(max=_MOST_NOISE)
    noise = noise.astype(np.float32)
    return 1 - (1 - roots[rows] @ roots.T - noise[rows, None] - noise) / (1 - chance).clip(1e-3)
