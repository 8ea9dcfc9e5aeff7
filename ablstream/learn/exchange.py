"""The exchange algorithm (Kneser and Ney 1993): group items that keep the same company.

Each item in turn moves to the class that makes the class-to-class counts likeliest. Counts are
scored by their Dirichlet marginal instead of their maximum likelihood, so a class has to earn its
place, and a small stream gets few classes. A pass costs O(classes x pairs).
"""

import math
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, kernel
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning

UNPLACED = -1
_TABULATED = 1 << 14


def exchange(
    pairs: csr_array,
    size: int,
    passes: int = 2,
    start: Int32s | int = UNPLACED,
    movable: Bools | bool = True,
    inertia: float = 0.0,
) -> Int32s:
    """Classes below `size` for the items of `pairs`, where [a, b] counts b after a.

    Items that are UNPLACED at the `start` are placed first, commonest first. The others leave
    their class only if they are `movable`, and for a gain of more than `inertia` nats.
    """
    following, preceding = pairs.tocsr(), pairs.T.tocsr()
    # One more class holds the unplaced items, so that they count as company meanwhile.
    placed = np.full(pairs.shape[0], np.where(start == UNPLACED, size, start), np.int32)
    placed[EDGE] = EDGE
    order = np.lexsort((-(pairs.sum(axis=0) + pairs.sum(axis=1)), placed < size))
    order = order[(movable | (placed == size))[order] & (order != EDGE)]

    entries = following.tocoo()
    counts = np.zeros((2, size + 1, size + 1), np.int64)
    np.add.at(counts[1], (placed[entries.row], placed[entries.col]), entries.data.astype(np.int64))
    counts[0] = counts[1].T
    offsets = np.stack([following.indptr, preceding.indptr + following.nnz]).astype(np.int64)
    neighbours = np.concatenate([following.indices, preceding.indices]).astype(np.int32)
    weights = np.concatenate([following.data, preceding.data]).astype(np.int64)
    sums, company = counts.sum(axis=1), np.zeros((2, size + 1), np.int64)
    priors, resistance = tuning.EXCHANGE_PRIORS, np.where(placed < size, inertia, 0.0)
    logs, losses = np.log(counts + priors[0]), np.full((2, 2, size + 1), -1.0)
    state = placed, counts, sums, company, logs, np.zeros(size), losses, _log_gammas()
    for _ in range(passes):
        _move_each(order, offsets, neighbours, weights, resistance, priors, *state)
    return placed


def due_for_review(pairs: csr_array) -> Bools:
    """A bounded choice of items, which changes as the counts do: it bounds a later run's time."""
    return np.random.default_rng(pairs.nnz).permutation(pairs.shape[0]) < tuning.REVIEWED


@cache
def _log_gammas() -> Float64s:
    priors = tuning.EXCHANGE_PRIORS
    return np.array([[math.lgamma(n + prior) for n in range(_TABULATED)] for prior in priors])


@kernel
def _gain(count: int, added: int, prior: float, table: Float64s) -> float:
    """What a count's term would gain from `added` more."""
    if count + added < _TABULATED:
        return float(table[np.uint64(count + added)] - table[np.uint64(count)])
    if 16 * added < count:  # the midpoint rule is near enough, and far quicker
        return added * math.log(count + prior + (added - 1) / 2)
    return math.lgamma(count + added + prior) - math.lgamma(count + prior)


@kernel
def _move_each(
    order: Int64s,
    offsets: Int64s,
    neighbours: Int32s,
    weights: Int64s,
    resistance: Float64s,
    priors: tuple[float, float],
    classes: Int32s,
    counts: Int64s,
    sums: Int64s,
    company: Int64s,
    logs: Float64s,
    gains: Float64s,
    losses: Float64s,
    table: Float64s,
) -> None:
    """Side 0 is what follows an item and side 1 what precedes it.

    `counts[side, other, own]` pairs a class with its company, and `sums[side, own]` adds those up.
    `logs` has what each count would gain from one more, which is the usual case. `losses[side]` is
    what each class loses by growing, and then the growth that this was last worked out for.
    """
    size = len(gains)
    for item in order:
        loops = 0
        for side in range(2):
            for other in range(size + 1):
                company[side, other] = 0
            for entry in range(offsets[side, item], offsets[side, item + 1]):
                if neighbours[entry] != item:
                    company[side, classes[neighbours[entry]]] += weights[entry]
                elif side == 0:
                    loops += weights[entry]
        home = best = classes[item]
        for sign in range(-1, 2, 2):  # take the item out and choose, then put it back
            for side in range(2):
                for other in range(size + 1):
                    seen = company[side, other]
                    if seen:
                        counts[side, other, best] += sign * seen
                        counts[1 - side, best, other] += sign * seen
                        sums[side, best] += sign * seen
                        log = _gain(counts[side, other, best], 1, priors[0], table[0])
                        logs[side, other, best] = logs[1 - side, best, other] = log
                counts[side, best, best] += sign * loops
                sums[side, best] += sign * loops
                losses[side, 1, best] = -1
            log = _gain(counts[0, best, best], 1, priors[0], table[0])
            logs[0, best, best] = logs[1, best, best] = log
            if sign > 0:
                break
            gains[:] = 0.0
            for side in range(2):
                total = loops
                for other in range(size + 1):
                    seen, row = company[side, other], counts[side, other]
                    total += seen
                    if seen == 1:
                        for own in range(size):
                            gains[own] += logs[side, other, own]
                    elif seen:
                        for own in range(size):
                            gains[own] += _gain(row[own], seen, priors[0], table[0])
                for own in range(size):
                    if losses[side, 1, own] != total:  # seldom, as items come by their counts
                        losses[side, 0, own] = _gain(sums[side, own], total, priors[1], table[1])
                        losses[side, 1, own] = total
                    gains[own] -= losses[side, 0, own]
            best = home if home < size else 1
            gains[best] += resistance[item]
            for own in range(1, size):
                if gains[own] > gains[best] + 1e-6:
                    best = own
        classes[item] = best
