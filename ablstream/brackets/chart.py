"""The chart over all sets of non-crossing spans. It knows nothing of how spans are scored.

Charts come in batches, as one flat array. A sentence of n words has a cell for each of its
n(n-1)/2 spans of two words or more, ordered by start and then by end; shorter spans cross nothing.
Both algorithms take O(n^3) time and O(n^2) memory.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, fast_kernel, kernel

# Sums over trees are kept as plain floats. Within these limits they neither overflow nor vanish.
MAX_MARGINAL_WORDS = 100
_MAX_SCORE = 9.0
_WORD_WEIGHT = 0.01


def chart_starts(lengths: NDArray[Any]) -> Int64s:
    """Sentence i has the cells `result[i] : result[i + 1]`."""
    lengths, starts = lengths.astype(np.int64), np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = (lengths * (lengths - 1) // 2).cumsum()
    return starts


def cell_of(length: Any, start: Any, end: Any) -> Any:
    """The place of a span in its sentence's chart. Takes numbers or arrays."""
    return start * (2 * length - start - 1) // 2 + end - start - 2


def spans_of(lengths: NDArray[Any], chosen: Bools) -> Int32s:
    """A row of (sentence, start, end) for each chosen cell, in the cells' order."""
    spans = np.empty((np.count_nonzero(chosen), 3), np.int32)
    _list_spans(_checked(lengths, chosen), np.ascontiguousarray(chosen, bool), spans)
    return spans


def best_spans(lengths: NDArray[Any], gains: NDArray[Any]) -> Bools:
    """Mark the non-crossing cells with the greatest total gain. Only positive gains are taken."""
    lengths = _checked(lengths, gains)
    side = int(lengths.max(initial=0)) + 1
    chosen = np.zeros(len(gains), bool)
    totals, splits = np.zeros((side, side)), np.empty((side, side), np.int32)
    pending = np.empty((side, 2), np.int64)
    _best_spans(lengths, np.ascontiguousarray(gains, np.float64), totals, splits, pending, chosen)
    return chosen


def marginals(lengths: NDArray[Any], scores: Float32s) -> Float32s:
    """Each cell's probability, if a non-crossing set is as likely as exp(its total score)."""
    lengths = _checked(lengths, scores)
    side = int(lengths.max(initial=0)) + 1
    if side > MAX_MARGINAL_WORDS + 1:
        raise ValueError(f"marginals need sentences of at most {MAX_MARGINAL_WORDS} words")
    weights = np.exp(np.minimum(np.maximum(scores, -50.0), _MAX_SCORE), dtype=np.float32)
    _inside_outside(lengths, weights, *np.empty((5, side, side)))
    return weights


def _checked(lengths: NDArray[Any], cells: NDArray[Any]) -> Int64s:
    lengths = lengths.astype(np.int64)
    if 2 * len(cells) != lengths @ (lengths - 1):
        raise ValueError("the cells do not match the sentences' lengths")
    return lengths


@kernel
def _list_spans(lengths: Int64s, chosen: Bools, spans: Int32s) -> None:
    cell = found = 0
    for sentence in range(len(lengths)):
        for start in range(lengths[sentence]):
            for end in range(start + 2, lengths[sentence] + 1):
                if chosen[cell]:
                    spans[found, 0], spans[found, 1], spans[found, 2] = sentence, start, end
                    found += 1
                cell += 1


@kernel
def _best_spans(
    lengths: Int64s,
    gains: Float64s,
    totals: Float64s,
    splits: Int32s,
    pending: Int64s,
    chosen: Bools,
) -> None:
    """`totals` is symmetric, so that both parts of a split are read along a row."""
    first = 0
    for length in lengths:
        for start in range(length - 2, -1, -1):
            row = first + start * (2 * length - start - 1) // 2 - start - 2
            for end in range(start + 2, length + 1):
                best, best_split = -1.0, np.int64(start + 1)
                for split in range(np.uint64(start + 1), np.uint64(end)):
                    total = totals[start, split] + totals[end, split]
                    if total > best:
                        best, best_split = total, np.int64(split)
                if gains[row + end] > 0:
                    best += gains[row + end]
                totals[start, end] = totals[end, start] = best
                splits[start, end] = best_split
        pending[0, 0], pending[0, 1], waiting = 0, length, 1
        while waiting:
            waiting -= 1
            start, end = pending[waiting, 0], pending[waiting, 1]
            if end - start > 1:
                cell = first + start * (2 * length - start - 1) // 2 + end - start - 2
                chosen[cell] = gains[cell] > 0
                pending[waiting, 1] = pending[waiting + 1, 0] = splits[start, end]
                pending[waiting + 1, 1] = end
                waiting += 2
        first += length * (length - 1) // 2


@fast_kernel
def _inside_outside(
    lengths: Int64s,
    weights: Float32s,
    closed: Float64s,
    free: Float64s,
    bare: Float64s,
    outside_closed: Float64s,
    outside_free: Float64s,
) -> None:
    """Replace weights by marginals.

    The sets within a span either hold the span itself (`closed`) or not (`bare`); `free` is both.
    A bare set is one first word or bracket and then a free rest, so each set is counted once.
    `free` and `outside_free` are indexed [end, start].
    """
    first = 0
    for length in lengths:
        for start in range(length - 1, -1, -1):
            closed[start, start + 1] = free[start + 1, start] = _WORD_WEIGHT
            row = first + start * (2 * length - start - 1) // 2 - start - 2
            outside_closed[start, start + 1] = outside_free[start + 1, start] = 0.0
            for end in range(start + 2, length + 1):
                total = 0.0
                for split in range(np.uint64(start + 1), np.uint64(end)):
                    total += closed[start, split] * free[end, split]
                bare[start, end] = total
                closed[start, end] = total * weights[row + end]
                free[end, start] = total + closed[start, end]
                outside_closed[start, end] = outside_free[end, start] = 0.0
        if length > 1:
            outside_free[length, 0] = 1.0 / free[length, 0]
        for start in range(length - 1):
            row = first + start * (2 * length - start - 1) // 2 - start - 2
            for end in range(length, start + 1, -1):
                through = (outside_closed[start, end] + outside_free[end, start]) * weights[
                    row + end
                ]
                outside = outside_free[end, start] + through
                weights[row + end] = through * bare[start, end]
                for split in range(np.uint64(start + 1), np.uint64(end)):
                    outside_closed[start, split] += outside * free[end, split]
                    outside_free[end, split] += outside * closed[start, split]
        first += length * (length - 1) // 2
