"""Unite classes that keep much the same company.

With enough text any two cities differ significantly, and the exchange algorithm parts them. What
matters to a reader is how much they differ, so this goes by the overlap of their neighbours.
"""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.learn.counts import merge_pairs, root_shares
from ablstream.learn.warm_start import NO_ID

_ALIKE = 0.64  # the likeness at which two classes become one
_LOYALTY = 0.06  # so much less keeps a published class together, and so much more unites two
_SAME_TOPIC = (
    0.78  # the overlap of their whole utterances: "in the kitchen" is not "in the morning"
)
_ROUNDS = 12


def merge_alike(
    pairs: csr_array, items: Int64s, classes: Int32s, before: Int32s, frozen: Bools, size: int
) -> Int32s:
    """`items` is the sample, and `before` holds each item's last id.

    Two classes with `frozen` items are never united.
    """
    counts = merge_pairs(pairs, classes, size).toarray().astype(np.float32)
    topics = _topics(classes[items], size)
    origins = _origins(classes, before, size)
    fixed = tally(classes, frozen, size) > 0
    labels = np.arange(size, dtype=np.int32)
    merged = labels.copy()
    for _ in range(_ROUNDS):
        likeness, roots = _likeness(counts), root_shares(topics)
        published = np.outer(origins != NO_ID, origins != NO_ID)
        loyalty = _LOYALTY * published * np.where(origins[:, None] == origins, 1, -1)
        likeness = (likeness + loyalty) * (roots @ roots.T + loyalty / 2 > _SAME_TOPIC)
        # A class joins a larger one that is staying. Those with frozen items count as the largest.
        rank = np.lexsort((-labels, counts.sum(axis=1), fixed)).argsort()
        likeness *= (rank[:, None] < rank) & ~fixed[:, None]
        likeness[EDGE] = likeness[:, EDGE] = 0
        nearest = likeness.argmax(axis=1)
        leaving = likeness[labels, nearest] > _ALIKE
        leaving &= ~leaving[nearest]
        if not leaving.any():
            break
        homes = nearest[leaving]
        for table in (counts, counts.T, topics, topics.T):
            np.add.at(table, homes, table[leaving])
            table[leaving] = 0
        origins[homes] = np.where(origins[homes] == NO_ID, origins[leaving], origins[homes])
        merged = np.where(leaving, nearest, labels)[merged]
    return merged[classes].astype(np.int32)


def _topics(sequence: Int32s, size: int) -> Float32s:
    """[class, class]: how often they are in one utterance."""
    inner = sequence != EDGE
    cells = (np.cumsum(~inner)[inner], sequence[inner])
    uses = csr_array((np.ones(len(cells[0]), np.float32), cells), (len(sequence), size))
    return (uses.T @ uses).toarray() - np.diag(uses.sum(axis=0))


def _likeness(counts: Float32s) -> Float32s:
    """1 for the same neighbours, and 0 for no more in common than with any phrase at all."""
    overlap, chance = np.ones_like(counts), np.ones_like(counts[0])
    for side in (counts, counts.T):
        roots = root_shares(side)
        overlap *= roots @ roots.T
        chance *= roots @ root_shares(side.sum(axis=0))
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
