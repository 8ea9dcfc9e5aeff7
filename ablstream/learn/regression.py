"""Fit sparse logistic regression by stochastic gradient descent.

A library's solver would fit every pair of feature and intent. Only a few pairs are public, and a
thousand intents leave no time for the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, Records, fast_kernel, rank_within
from ablstream.grammar.intents.linear import Linear, Table, add_up, softmax
from ablstream.grammar.sequences.tuning import INTENTS_A_WORD

_LEAST_STEPS = 3000  # so that a small stream's confidence is not just a short fit's
_MOST_STEPS = 80_000


class Rows(NamedTuple):
    """Row i has the features `found[starts[i] : starts[i + 1]]`, with repeats."""

    found: Int32s
    starts: Int64s
    scales: Float32s  # [feature]
    columns: int = 1  # features of one word, which are dropped together

    def followed_by(self, other: "Rows") -> "Rows":
        starts = np.append(self.starts, self.starts[-1] + other.starts[1:])
        return self._replace(found=np.append(self.found, other.found), starts=starts)

    def held(self) -> csr_array:
        """[row, feature]: true or false. A feature with no scale is not held."""
        cells = (self.scales > 0).take(self.found), self.found, self.starts.astype(np.int32)
        columns = csr_array(cells, shape=(len(self.starts) - 1, len(self.scales))).tocsc()
        columns.sum_duplicates()  # which needs no sorting, once transposed
        columns.eliminate_zeros()
        return columns.tocsr()

    def logits(self, linear: Linear, chosen: Int64s, outputs: int) -> Float32s:
        """[chosen row, output]"""
        logits = np.empty((len(chosen), outputs), np.float32)
        _predict(self.found, self.starts, chosen, linear.table, logits)
        return logits


class Schedule(NamedTuple):
    epochs: int
    rate: float
    dropout: float  # the share of words hidden at each step, so that each must speak for itself


def likeliest_cells(counts: csr_array, labels: Int32s) -> csr_array:
    """Of the counts for [feature, output], those that are the largest shares of their outputs."""
    features = counts.tocoo().row
    shares = counts.data / (np.bincount(labels, minlength=counts.shape[1]) + 10)[counts.indices]
    crowded = np.flatnonzero(np.diff(counts.indptr)[features] > INTENTS_A_WORD)
    ranks = rank_within(features[crowded], -shares[crowded])
    cells = counts.copy()
    cells.data[crowded[ranks >= INTENTS_A_WORD]] = 0
    cells.eliminate_zeros()
    return cells


def fit_logistic(
    rows: Rows,
    cells: csr_array,
    labels: Records,
    chances: Records,
    lessons: Int64s,
    how: Schedule,
    bias: float = 0.0,
) -> Linear:
    """The output `labels[i]` and the last should sum to the log odds of `chances[i]` for row i.

    With a `bias`, a row is not scaled to length 1: then what it holds counts however long it is.
    """
    return fit_softmax(rows, cells, labels[:, None], chances[:, None], lessons, how, bias)


def fit_softmax(
    rows: Rows,
    cells: csr_array,
    labels: Records,
    chances: Records,
    lessons: Int64s,
    how: Schedule,
    bias: float | None = None,
) -> Linear:
    """A weight exists only where there is a cell. `lessons` are the rows of one epoch.

    Row i should give the outputs `labels[i]` the `chances[i]`, which sum to 1. For `bias`, see
    `fit_logistic`.
    """
    steps = np.clip(how.epochs * len(lessons), _LEAST_STEPS, max(_MOST_STEPS, len(lessons)))
    return _fit(rows, cells * 0, labels, chances, lessons, steps if cells.nnz else 0, how, bias)


def fit_further(linear: Linear, rows: Rows, labels: csr_array, how: Schedule) -> Linear:
    """Go on from its weights, with these rows alone. `labels` has one entry in each row."""
    scales, offsets, outputs, weights = linear.table
    cells = rows.held().T @ labels
    cells = cells * (np.diff(offsets) < INTENTS_A_WORD)[:, None]
    # A sum keeps no cell that is 0.
    start = csr_array((weights, outputs, offsets), cells.shape) + cells * np.float32(1e-9)
    wanted, lessons = (labels.indices[:, None], labels.data[:, None]), np.arange(labels.nnz)
    return _fit(rows._replace(scales=scales), start, *wanted, lessons, how.epochs * labels.nnz, how)


def _fit(
    rows: Rows,
    start: csr_array,
    labels: Records,
    chances: Records,
    lessons: Int64s,
    steps: int,
    how: Schedule,
    bias: float | None = None,
) -> Linear:
    random = np.random.default_rng(0)
    order = np.resize(random.permutation(lessons), steps)
    dropped = random.random(_MOST_STEPS) < how.dropout  # used in a cycle
    outputs, weights = start.indices.astype(np.uint32), start.data.astype(np.float32)
    table = rows.scales, start.indptr.astype(np.int64), outputs, weights
    _descend(
        rows.found, rows.starts, rows.columns, np.ascontiguousarray(labels, np.int32),
        np.ascontiguousarray(chances, np.float32), order, how.rate, bias is not None, bias or 0.0,
        table, np.empty(start.shape[1], np.float32), dropped,
        np.empty(np.diff(rows.starts).max(), np.int32),
    )  # fmt: skip
    return Linear.rounded(table)


@fast_kernel
def _descend(
    found: Int32s,
    starts: Int64s,
    columns: int,
    labels: Int32s,
    chances: Float32s,
    order: Int64s,
    rate: float,
    is_binary: bool,
    bias: float,
    table: Table,
    errors: Float32s,
    dropped: Bools,
    shown: Int32s,
) -> None:
    (scales, offsets, outputs, weights), draw, last = table, 0, len(errors) - 1
    for step in range(len(order)):
        row, size = order[step], 0
        for first in range(starts[row], starts[row + 1], columns):
            draw = draw + 1 if draw + 1 < len(dropped) else 0
            for column in range(0 if dropped[draw] else columns):
                shown[size] = found[first + column]
                size += 1
        own = shown[:size]
        shrink = add_up(own, table, errors)
        if is_binary:
            shrink = np.float32(1) if bias else shrink
            logit = bias + shrink * (errors[labels[row, 0]] + errors[last])
            for output in range(last):
                errors[output] = 0
            errors[labels[row, 0]] = errors[last] = 1 / (1 + np.exp(-logit)) - chances[row, 0]
        else:
            softmax(errors, shrink)
            for place in range(labels.shape[1]):
                errors[labels[row, place]] -= chances[row, place]
        pace = np.float32(rate * (1 - step / len(order)) * shrink)
        for feature in own:
            change = pace * scales[feature]
            for entry in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
                weights[entry] -= change * errors[outputs[entry]]


@fast_kernel
def _predict(found: Int32s, starts: Int64s, chosen: Int64s, table: Table, logits: Float32s) -> None:
    for place in range(len(chosen)):
        own = logits[place]
        shrink = add_up(found[starts[chosen[place]] : starts[chosen[place] + 1]], table, own)
        for output in range(len(own)):
            own[output] *= shrink
