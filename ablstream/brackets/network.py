"""A small network that turns the statistics around a span into its score.

Words are condensed, each gap between words is described by the words near it, and a span joins
its own statistics with the gap that opens it, the one that closes it and the strongest inside.
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int64s, fast_kernel
from ablstream.brackets.inputs import Inputs

REACH = 2  # words seen on each side of a gap

# BLAS multiplies blocks this small on the calling thread, and the same way in a batch of any size.
_BLOCK = 64


class Weights(NamedTuple):
    """Matrices of [input, output]. The last row of each is its bias."""

    word: Float32s
    gap: Float32s
    roles: Float32s  # what a gap adds to a span that it opens, closes or lies inside
    span: Float32s
    hidden: Float32s
    score: Float32s


class Layers(NamedTuple):
    """Every value computed on the way to the scores, which fitting needs too."""

    words: Float32s
    windows: Int64s
    surroundings: Float32s
    gaps: Float32s
    roles: Float32s
    spans: Float32s
    hidden: Float32s
    scores: Float32s


def run_network(weights: Weights, inputs: Inputs) -> Layers:
    words = _layer(inputs.words, weights.word, 0.0)
    # The gap before a position sees its neighbours, and a row of zeros beyond the sentence.
    positions = np.zeros((len(words) + 1, words.shape[1] + inputs.links.shape[1]), np.float32)
    np.concatenate((words, inputs.links), axis=1, out=positions[:-1])
    windows = np.empty((len(words), 2 * REACH), np.int64)
    _place_windows(inputs.lengths, windows)
    surroundings = positions.take(windows, axis=0).reshape(len(words), len(weights.gap) - 1)
    gaps = _layer(surroundings, weights.gap, 0.0)
    roles = _layer(gaps, weights.roles, -np.inf)
    spans = _multiply(inputs.spans, weights.span)
    _join(inputs.lengths, roles, weights.span[-1], np.empty_like(weights.span[-1]), spans)
    hidden = _layer(spans, weights.hidden, 0.0)
    scores = _multiply(hidden, weights.score)[:, 0] + weights.score[-1]
    return Layers(words, windows, surroundings, gaps, roles, spans, hidden, scores)


def _layer(values: Float32s, weights: Float32s, floor: float) -> Float32s:
    result = _multiply(values, weights)
    _activate(result, weights[-1], np.float32(floor))
    return result


def _multiply(values: Float32s, weights: Float32s) -> Float32s:
    """`values @ weights` without the bias, a block of rows at a time."""
    (count, width), matrix = values.shape, weights[:-1]
    whole = count - count % _BLOCK
    last = np.zeros((_BLOCK, width), np.float32)
    last[: count - whole] = values[whole:]
    if not whole:
        return (last @ matrix)[:count]
    result = np.empty((whole + _BLOCK, matrix.shape[1]), np.float32)
    blocks = result.reshape(-1, _BLOCK, matrix.shape[1])
    np.matmul(values[:whole].reshape(-1, _BLOCK, width), matrix, out=blocks[:-1])
    np.matmul(last, matrix, out=blocks[-1])
    return result[:count]


@fast_kernel
def _activate(values: Float32s, bias: Float32s, floor: np.float32) -> None:
    for row in range(len(values)):
        for k in range(len(bias)):
            values[row, k] = max(values[row, k] + bias[k], floor)


@fast_kernel
def _place_windows(lengths: Int64s, windows: Int64s) -> None:
    first = 0
    for length in lengths:
        for gap in range(first, first + length + 1):
            for k in range(2 * REACH):
                position = gap + k - REACH
                windows[gap, k] = position if first <= position <= first + length else len(windows)
        first += length + 1


@fast_kernel
def _join(
    lengths: Int64s, roles: Float32s, bias: Float32s, inside: Float32s, spans: Float32s
) -> None:
    width = len(bias)
    first = cell = 0
    for length in lengths:
        for start in range(first, first + length - 1):
            opening = roles[start]
            for k in range(width):
                inside[k] = -np.inf
            for end in range(start + 2, first + length + 1):
                span, closing, passed = spans[cell], roles[end, width:], roles[end - 1, 2 * width :]
                for k in range(width):
                    inside[k] = max(inside[k], passed[k])
                    total = span[k] + bias[k] + opening[k] + closing[k] + inside[k]
                    span[k] = max(total, np.float32(0))
                cell += 1
        first += length + 1
