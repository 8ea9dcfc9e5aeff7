"""Sharpen clusters as a Dirichlet mixture of multinomials (Yin and Wang 2014).

Each utterance in turn moves to the cluster that best predicts its features, of those that its
neighbours are in. So a pass takes time linear in the sample, however many clusters there are.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Records, fast_kernel, tally
from ablstream.learn.intents import tuning

_MOST_CELLS = 8_000_000


class Mixture:
    """Of these rows, linked to these neighbours. A row without neighbours never moves."""

    def __init__(self, rows: csr_array, links: csr_array, clusters: int) -> None:
        if rows.shape[1] * clusters > _MOST_CELLS:
            spread = np.bincount(rows.indices, minlength=rows.shape[1])
            rows = rows[:, np.sort(np.argsort(-spread, kind="stable")[: _MOST_CELLS // clusters])]
        self._rows, self._links = rows, links
        self._values = rows.data / np.float32(tuning.PRIOR)

    def refine(self, labels: Int32s, homes: Int32s, inertia: Float32s, passes: int) -> Int32s:
        """Row i gains `inertia[i]` nats in the cluster `homes[i]`."""
        rows, links, labels = self._rows, self._links, labels.astype(np.int32)
        size, width, owners = (
            int(labels.max()) + 1,
            rows.shape[1],
            labels.repeat(np.diff(rows.indptr)),
        )
        logs = np.zeros(size * width, np.float32)
        np.add.at(logs, owners * width + rows.indices, self._values)
        np.log1p(logs, out=logs)
        totals, due = tally(owners, self._values, size) + width, np.ones(len(labels), bool)
        for _ in range(passes):
            _move_each(
                rows.indptr, rows.indices.view(np.uint32), self._values,
                links.indptr, links.indices,
                homes, inertia, logs.reshape(size, width), totals, np.zeros(size, bool),
                np.empty(size + 1, np.int32), due, labels,
            )  # fmt: skip
        return labels


@fast_kernel
def _move_each(
    offsets: Int32s,
    features: Records,
    values: Float32s,
    first_neighbours: Int32s,
    neighbours: Int32s,
    homes: Int32s,
    inertia: Float32s,
    logs: Float32s,
    totals: Records,
    listed: Bools,
    candidates: Int32s,
    due: Bools,
    labels: Int32s,
) -> None:
    """`logs[cluster, feature]` is the log of its count, in priors, and `totals` their sums.

    A row is `due` again once a neighbour of its has moved.
    """
    for row in range(len(labels)):
        own = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        near = range(first_neighbours[row], first_neighbours[row + 1])
        if not due[row] or offsets[row] == offsets[row + 1]:
            continue
        old = best = labels[row]
        due[row], listed[old], count = False, True, 0
        for entry in near:
            candidates[count] = label = labels[neighbours[entry]]
            count += not listed[label]
            listed[label] = True
        listed[old] = False
        if not count:
            continue
        mass = top = np.float32(0)
        for entry in own:
            mass += values[entry]
            top += values[entry] * _added(logs[old, features[entry]], -values[entry])
        most = top / mass - math.log(totals[old] - mass) + inertia[row] * (old == homes[row])
        for index in range(count):
            label, fit = candidates[index], np.float32(0)
            listed[label] = False
            for entry in own:
                fit += values[entry] * logs[label, features[entry]]
            score = fit / mass - math.log(totals[label]) + inertia[row] * (label == homes[row])
            if score > most:
                best, most = label, score
        if best != old:
            labels[row] = best
            totals[old] -= mass
            totals[best] += mass
            for entry in own:
                logs[old, features[entry]] = _added(logs[old, features[entry]], -values[entry])
                logs[best, features[entry]] = _added(logs[best, features[entry]], values[entry])
            for entry in near:
                due[neighbours[entry]] = True


@fast_kernel
def _added(log: np.float32, more: np.float32) -> np.float32:
    return np.log(max(np.exp(log) + more, np.float32(1)))
