"""Sharpen clusters as a Dirichlet mixture of multinomials (Yin and Wang 2014).

Each utterance in turn moves to the cluster that best predicts its features, of those that its
neighbours are in. So a pass takes time linear in the sample, however many clusters there are.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, fast_kernel
from ablstream.learn.intents import tuning

_MOST_CELLS = 12_000_000


def refine(
    rows: csr_array, walk: csr_array, labels: Int32s, homes: Int32s, inertia: Float32s
) -> Int32s:
    """Row i is in cluster `homes[i]` for `inertia[i]` nats less."""
    size = int(labels.max()) + 1
    if rows.shape[1] * size > _MOST_CELLS:
        spread = np.bincount(rows.indices, minlength=rows.shape[1])
        rows = rows[:, np.sort(np.argsort(-spread, kind="stable")[: _MOST_CELLS // size])]
    labels = labels.astype(np.int32)
    _move_each(
        rows.indptr, rows.indices, rows.data, walk.indptr, walk.indices,
        homes, inertia, tuning.PRIOR, tuning.PASSES,
        np.zeros((size, rows.shape[1]), np.float32), np.zeros(size, np.float32),
        np.zeros(size, bool), np.empty(size + 1, np.int32), labels,
    )  # fmt: skip
    return labels


@fast_kernel
def _move_each(
    offsets: Int32s,
    features: Int32s,
    values: Float32s,
    first_neighbours: Int32s,
    neighbours: Int32s,
    homes: Int32s,
    inertia: Float32s,
    prior: float,
    passes: int,
    counts: Float32s,
    totals: Float32s,
    listed: Bools,
    candidates: Int32s,
    labels: Int32s,
) -> None:
    for step in range(-len(labels), passes * len(labels)):
        row = step % len(labels)
        own, best, mass = range(offsets[row], offsets[row + 1]), labels[row], 1e-9
        if step >= 0 and offsets[row] < offsets[row + 1]:  # the steps before only count
            for entry in own:
                counts[best, features[entry]] -= values[entry]
                mass += values[entry]
            totals[best] -= mass
            candidates[0], listed[best], count = best, True, 1
            for entry in range(first_neighbours[row], first_neighbours[row + 1]):
                candidates[count] = label = labels[neighbours[entry]]
                count += not listed[label]
                listed[label] = True
            top = -np.inf
            for label in candidates[:count]:
                score, listed[label] = inertia[row] * (label == homes[row]), False
                for entry in own:
                    seen = np.float32(max(counts[label, features[entry]], 0) + prior)
                    score += values[entry] / mass * math.log(seen)
                score -= math.log(max(totals[label], 0) + prior * counts.shape[1] + 1e-9)
                if score > top:
                    best, top = label, score
        labels[row] = best
        for entry in own:
            counts[best, features[entry]] += values[entry]
            totals[best] += values[entry]
