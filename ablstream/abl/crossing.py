"""Ways to remove crossing hypotheses. Each keeps a maximal set: nothing removed would fit back.

They take one row for each span, and mark the rows to keep.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, kernel
from ablstream.brackets.chart import Charts, cell_of
from ablstream.brackets.network import MAX_WORDS
from ablstream.text.spans import TypedSpans


def select_spans(hypotheses: TypedSpans, choose: Callable[[TypedSpans], Bools]) -> TypedSpans:
    """Keep or remove all types of a span together."""
    first = hypotheses.first_rows()
    return hypotheses.keep(choose(hypotheses.keep(first))[np.cumsum(first) - 1])


def earliest_first(spans: TypedSpans) -> Bools:
    return _in_order(spans, np.arange(len(spans)))


def cheapest_first(spans: TypedSpans, costs: Float32s) -> Bools:
    """Of equal costs, which must not be negative, the earlier wins."""
    # Such floats sort as their bits do, and plain integers sort far faster than a stable argsort.
    keys = np.abs(costs, dtype=np.float32).view(np.int32).astype(np.int64) << 32
    return _in_order(spans, np.sort(keys | np.arange(len(spans))) & 0xFFFFFFFF)


def greatest_total(spans: TypedSpans, gains: NDArray[Any]) -> Bools:
    """The set with the greatest sum of `gains`, which must be positive.

    The chart is cubic, so sentences of over MAX_WORDS take their best spans first.
    """
    lengths = spans.sentences.lengths
    lengths = np.where((lengths <= MAX_WORDS) & (np.diff(spans.offsets) > 0), lengths, 0)
    charts, row_lengths = Charts(lengths), spans.for_each_row(lengths)
    kept = spans.ends - spans.starts < 2
    charted = np.flatnonzero(~kept & (row_lengths > 0))
    cells = spans.for_each_row(charts.starts[:-1]) + cell_of(row_lengths, spans.starts, spans.ends)
    chart = np.zeros(charts.size)
    chart[cells[charted]] = gains[charted]
    kept[charted] = charts.best_spans(chart)[cells[charted]]
    if (too_long := row_lengths == 0).any():
        kept[too_long] = cheapest_first(spans.keep(too_long), 1 / gains[too_long])
    return kept


def contested(spans: TypedSpans) -> Bools:
    """Marks the spans that cross another."""
    crossed = np.zeros(len(spans), bool)
    positions = np.arange(len(spans.sentences.text), dtype=np.int32)
    _mark_contested(*spans.positions(), positions, positions.copy(), crossed)
    return crossed


def _in_order(spans: TypedSpans, order: Int64s) -> Bools:
    size, kept = len(spans.sentences.text), np.zeros(len(spans), bool)
    around = np.zeros(size, np.int32), np.full(size, size, np.int32)
    _keep_in_order(*spans.positions(), order, *around, kept)
    return kept


@kernel
def _keep_in_order(
    starts: Int64s, ends: Int64s, order: Int64s, opened: Int32s, closed: Int32s, kept: Bools
) -> None:
    """The smallest kept span around position p runs from `opened[p]` to `closed[p]`."""
    for row in order:
        start, end = starts[row], ends[row]
        if closed[start] >= end and opened[end] <= start:
            kept[row] = True
            for inner in range(start + 1, end):
                opened[inner] = max(opened[inner], start)
                closed[inner] = min(closed[inner], end)


@kernel
def _mark_contested(
    starts: Int64s, ends: Int64s, least_start: Int32s, greatest_end: Int32s, crossed: Bools
) -> None:
    for row in range(len(starts)):
        least_start[ends[row]] = min(least_start[ends[row]], starts[row])
        greatest_end[starts[row]] = max(greatest_end[starts[row]], ends[row])
    for row in range(len(starts)):
        for inner in range(starts[row] + 1, ends[row]):
            if least_start[inner] < starts[row] or greatest_end[inner] > ends[row]:
                crossed[row] = True
                break
