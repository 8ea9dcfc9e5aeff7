"""The network's forward pass as fitting needs it: over plain features, with every layer kept.

The product's scorer computes the same scores from a snapshot's tables, and keeps no layer.
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int64s, fast_kernel
from ablstream.brackets.network import REACH, Weights
from benchmarks.context.inputs import Inputs


class Layers(NamedTuple):
    words: Float32s
    windows: Int64s
    surroundings: Float32s
    gaps: Float32s
    roles: Float32s
    spans: Float32s
    hidden: Float32s
    scores: Float32s


def run_network(weights: Weights, inputs: Inputs) -> Layers:
    words = _layer(inputs.words, weights.word).clip(0)
    # The gap before a position sees its neighbours, and a row of zeros beyond the sentence.
    positions = np.zeros((len(words) + 1, words.shape[1] + inputs.links.shape[1]), np.float32)
    np.concatenate((words, inputs.links), axis=1, out=positions[:-1])
    windows = np.empty((len(words), 2 * REACH), np.int64)
    _place_windows(inputs.lengths, windows)
    surroundings = positions.take(windows, axis=0).reshape(len(words), len(weights.gap) - 1)
    gaps = _layer(surroundings, weights.gap).clip(0)
    roles = _layer(gaps, weights.roles)
    spans = inputs.spans @ weights.span[:-1]
    _join(inputs.lengths, roles, weights.span[-1], np.empty_like(weights.span[-1]), spans)
    hidden = _layer(spans, weights.hidden).clip(0)
    scores = _layer(hidden, weights.score)[:, 0]
    return Layers(words, windows, surroundings, gaps, roles, spans, hidden, scores)


def _layer(values: Float32s, weights: Float32s) -> Float32s:
    return values @ weights[:-1] + weights[-1]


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
