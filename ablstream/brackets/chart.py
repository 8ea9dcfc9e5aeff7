"""The chart over all sets of non-crossing spans. It knows nothing of how spans are scored.

Charts come in batches, as one flat array. A sentence of n words has a cell for each of its
n(n-1)/2 spans of two words or more, ordered by start and then by end; shorter spans cross nothing.
Both algorithms take O(n^3) time and O(n^2) memory, and work on eight sentences of the same length
at once, one in each lane of a vector.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Float32s, Float64s, Int64s, kernel
from ablstream.brackets.network import MAX_WORDS
from ablstream.brackets.vectors import full, load, maximum, store

# Sums over trees are kept as plain floats. Within these limits and MAX_WORDS they neither overflow
# nor vanish.
_LEAST_SCORE, _MOST_SCORE = np.float32(-50), np.float32(9)
_WORD_WEIGHT = 0.01

_LANES = 8


def cell_of(length: Any, start: Any, end: Any) -> Any:
    """The place of a span in its sentence's chart. Takes numbers or arrays."""
    return start * (2 * length - start - 1) // 2 + end - start - 2


class Charts:
    """Sentence i has the cells `starts[i] : starts[i + 1]`."""

    def __init__(self, lengths: Int64s) -> None:
        self.lengths, order = lengths, lengths.argsort(kind="stable")
        self.longest = int(lengths[order[-1]]) if len(lengths) else 0
        if self.longest > MAX_WORDS:
            raise ValueError(f"a chart needs sentences of at most {MAX_WORDS} words")
        self.starts = np.zeros(len(lengths) + 1, np.int64)
        groups = np.empty((len(lengths) // _LANES + self.longest, _LANES + 1), np.int64)
        self._groups = groups[: _group(lengths, order, self.starts, groups)]
        self.size = int(self.starts[-1])
        self._work = np.empty((6, self.longest + 1, self.longest + 1, _LANES))

    def marginals(self, scores: Float32s) -> Float32s:
        """Each cell's probability, if a non-crossing set is as likely as exp(its total score)."""
        weights = np.maximum(self._checked(scores), _LEAST_SCORE)
        np.exp(np.minimum(weights, _MOST_SCORE, out=weights), out=weights)
        _inside_outside(self._groups, weights, self._work)
        return weights

    def best_spans(self, gains: Float64s) -> Bools:
        """Mark the non-crossing cells with the greatest total gain. Only positive gains count."""
        chosen, pending = np.zeros(self.size, bool), np.empty(self.longest + 2, np.int64)
        _best_spans(self._groups, self._checked(gains), self._work, pending, chosen)
        return chosen

    def _checked(self, cells: NDArray[Any]) -> NDArray[Any]:
        if len(cells) != self.size:
            raise ValueError("the cells do not match the sentences' lengths")
        return cells


@kernel
def _group(lengths: Int64s, order: Int64s, starts: Int64s, groups: Int64s) -> int:
    """A group is each lane's first cell, and then the length. Spare lanes repeat a sentence."""
    for sentence in range(len(lengths)):
        starts[sentence + 1] = starts[sentence] + lengths[sentence] * (lengths[sentence] - 1) // 2
    count = filled = last_length = 0
    for sentence in order:
        if lengths[sentence] > 1:
            if filled == _LANES or lengths[sentence] != last_length:
                count, filled, last_length = count + 1, 0, lengths[sentence]
                groups[count - 1, _LANES] = last_length
            for lane in range(filled, _LANES):
                groups[count - 1, lane] = starts[sentence]
            filled += 1
    return count


@kernel
def _best_spans(
    groups: Int64s, gains: Float64s, work: Float64s, pending: Int64s, chosen: Bools
) -> None:
    totals, own = work[0], work[1, 0, 0]
    side = len(totals)
    for group in groups:
        length = group[_LANES]
        for start in range(length - 1, -1, -1):
            row = start * (2 * length - start - 1) // 2 - start - 2
            store(totals, start * side + start + 1, full(_LANES, 0.0))
            for end in range(start + 2, length + 1):
                for lane in range(_LANES):
                    own[lane] = gains[np.uint64(group[lane] + row + end)]
                best = full(_LANES, 0.0)
                for split in range(start + 1, end):
                    left = load(totals, start * side + split, _LANES)
                    best = maximum(best, left + load(totals, split * side + end, _LANES))
                store(totals, start * side + end, best + maximum(load(own, 0, _LANES), 0))
        for lane in range(_LANES):
            # `pending` holds the ends of the spans that are still to be split, nearest last.
            start, pending[0], waiting = 0, length, 1
            while waiting:
                end = pending[waiting - 1]
                if totals[start, end, lane] == 0:
                    start, waiting = end, waiting - 1
                    continue
                cell = group[lane] + start * (2 * length - start - 1) // 2 + end - start - 2
                chosen[cell], most = gains[cell] > 0, -1.0
                for split in range(start + 1, end):
                    total = totals[start, split, lane] + totals[split, end, lane]
                    if total > most:
                        most, pending[waiting] = total, split
                waiting += 1


@kernel
def _inside_outside(groups: Int64s, weights: Float32s, work: Float64s) -> None:
    """Replace weights by marginals.

    The sets within a span either hold the span itself (`closed`) or not (`bare`); `free` is both.
    A bare set is one first word or bracket and then a free rest, so each set is counted once.
    """
    cells, bare, closed, free = work[0], work[1], work[2], work[3]
    outside_closed, outside_free = work[4], work[5]
    side, zero = len(cells), full(_LANES, 0.0)
    for group in groups:
        length = group[_LANES]
        for start in range(length - 1, -1, -1):
            row, here = start * (2 * length - start - 1) // 2 - start - 2, start * side
            store(closed, here + start + 1, zero + _WORD_WEIGHT)
            store(free, here + start + 1, zero + _WORD_WEIGHT)
            for end in range(start + 1, length + 1):
                store(outside_closed, here + end, zero)
                store(outside_free, here + end, zero)
            for end in range(start + 2, length + 1):
                for lane in range(_LANES):
                    cells[start, end, lane] = weights[np.uint64(group[lane] + row + end)]
            for end in range(start + 2, length + 1):
                total = zero
                for split in range(start + 1, end):
                    rest = load(free, split * side + end, _LANES)
                    total += load(closed, here + split, _LANES) * rest
                held = total * load(cells, here + end, _LANES)
                store(bare, here + end, total)
                store(closed, here + end, held)
                store(free, here + end, total + held)
        for lane in range(_LANES):
            outside_free[0, length, lane] = 1.0 / free[0, length, lane]
        for start in range(length - 1):
            row, here = start * (2 * length - start - 1) // 2 - start - 2, start * side
            for end in range(length, start + 1, -1):
                around = load(outside_free, here + end, _LANES)
                through = load(outside_closed, here + end, _LANES) + around
                through = through * load(cells, here + end, _LANES)
                store(cells, here + end, through * load(bare, here + end, _LANES))
                outside = around + through
                for split in range(start + 1, end):
                    left, right = here + split, split * side + end
                    to_left = outside * load(free, right, _LANES)
                    to_right = outside * load(closed, left, _LANES)
                    store(outside_closed, left, load(outside_closed, left, _LANES) + to_left)
                    store(outside_free, right, load(outside_free, right, _LANES) + to_right)
            for end in range(start + 2, length + 1):
                for lane in range(_LANES):
                    weights[np.uint64(group[lane] + row + end)] = cells[start, end, lane]
