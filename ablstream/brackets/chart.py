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
# A group's row holds each lane's first cell, the sentences' length and the lanes in use. Row n also
# says which group is being filled with sentences of n words.
_LENGTH, _FILLED, _FILLING = range(_LANES, _LANES + 3)


def cell_of(length: Any, start: Any, end: Any) -> Any:
    """The place of a span in its sentence's chart. Takes numbers or arrays."""
    return start * (2 * length - start - 1) // 2 + end - start - 2


class Charts:
    """Sentence i has the cells `starts[i] : starts[i + 1]`."""

    def __init__(self, lengths: Int64s) -> None:
        self.lengths, self.starts = lengths, np.empty(len(lengths) + 1, np.int64)
        groups = np.zeros((len(lengths) // _LANES + MAX_WORDS + 1, _LANES + 3), np.int64)
        count, self.size, self.longest = _group(lengths, self.starts, groups)
        if self.longest > MAX_WORDS:
            raise ValueError(f"a chart needs sentences of at most {MAX_WORDS} words")
        self._groups = groups[1 : count + 1]
        self._work = np.empty((6, self.longest + 1, self.longest + 1, _LANES))

    def marginals(self, scores: Float32s) -> Float32s:
        """Each cell's probability, if a non-crossing set is as likely as exp(its total score)."""
        cells = np.minimum(np.maximum(self._checked(scores), _LEAST_SCORE), _MOST_SCORE)
        _inside_outside(self._groups, self._work, np.exp(cells, out=cells))
        return cells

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
def _group(lengths: Int64s, starts: Int64s, groups: Int64s) -> tuple[int, int, int]:
    """Returns the number of groups, which start at row 1, of cells, and of words in the longest."""
    count = size = longest = starts[0] = 0
    for sentence in range(len(lengths)):
        length = lengths[sentence]
        if 1 < length <= MAX_WORDS:
            group = groups[length, _FILLING]
            if group == 0 or groups[group, _FILLED] == _LANES:
                group = count = groups[length, _FILLING] = count + 1
            groups[group, groups[group, _FILLED]] = size
            groups[group, _LENGTH] = length
            groups[group, _FILLED] += 1
        size = starts[sentence + 1] = size + length * (length - 1) // 2
        longest = length if length > longest else longest
    return count, size, longest


@kernel
def _best_spans(
    groups: Int64s, gains: Float64s, work: Float64s, pending: Int64s, chosen: Bools
) -> None:
    totals, own = work[0], work[1, 0, 0]
    side = len(totals)
    store(own, 0, full(_LANES, 0.0))
    for group in groups:
        length, filled = group[_LENGTH], group[_FILLED]
        for start in range(length - 1, -1, -1):
            row = start * (2 * length - start - 1) // 2 - start - 2
            store(totals, start * side + start + 1, full(_LANES, 0.0))
            for end in range(start + 2, length + 1):
                for lane in range(filled):
                    own[lane] = gains[np.uint64(group[lane] + row + end)]
                best = full(_LANES, 0.0)
                for split in range(start + 1, end):
                    left = load(totals, start * side + split, _LANES)
                    best = maximum(best, left + load(totals, split * side + end, _LANES))
                store(totals, start * side + end, best + maximum(load(own, 0, _LANES), 0))
        for lane in range(filled):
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
def _inside_outside(groups: Int64s, work: Float64s, chances: Float32s) -> None:
    """`chances` holds the cells' weights at first. Spare lanes hold weights of 1.

    The sets within a span either hold the span itself (`closed`) or not (`bare`); `free` is both.
    A bare set is one first word or bracket and then a free rest, so each set is counted once.
    """
    cells, bare, closed, free = work[0], work[1], work[2], work[3]
    outside_closed, outside_free = work[4], work[5]
    side, zero = len(cells), full(_LANES, 0.0)
    for group in groups:
        length, filled = group[_LENGTH], group[_FILLED]
        for start in range(length - 1, -1, -1):
            row, here = start * (2 * length - start - 1) // 2 - start - 2, start * side
            store(closed, here + start + 1, zero + _WORD_WEIGHT)
            store(free, here + start + 1, zero + _WORD_WEIGHT)
            for end in range(start + 1, length + 1):
                store(outside_closed, here + end, zero)
                store(outside_free, here + end, zero)
            for end in range(start + 2, length + 1):
                store(cells, here + end, zero + 1)
                for lane in range(filled):
                    cells[start, end, lane] = chances[np.uint64(group[lane] + row + end)]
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
                for lane in range(filled):
                    chances[np.uint64(group[lane] + row + end)] = cells[start, end, lane]
