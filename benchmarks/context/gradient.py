"""The gradient of the brackets' log-likelihood, by the product's own chart."""

import numpy as np

from ablstream.arrays import Float32s, Int64s, fast_kernel
from ablstream.brackets.chart import Charts
from ablstream.brackets.network import Weights
from benchmarks.context.forward import run_network
from benchmarks.context.inputs import Inputs


def gradient(weights: Weights, inputs: Inputs, wanted: Float32s) -> Weights:
    """Of the negative log-likelihood. `wanted` is each cell's share of the correct trees."""
    layers = run_network(weights, inputs)
    to_scores = (Charts(inputs.lengths).marginals(layers.scores) - wanted)[:, None]
    to_hidden = to_scores * weights.score[:-1].T * (layers.hidden > 0)
    to_spans = to_hidden @ weights.hidden[:-1].T * (layers.spans > 0)
    to_roles = np.zeros_like(layers.roles)
    _unjoin(inputs.lengths, layers.roles, to_spans, np.empty(to_spans.shape[1], int), to_roles)
    to_gaps = to_roles @ weights.roles[:-1].T * (layers.gaps > 0)

    positions, width = layers.words.shape
    to_windows = (to_gaps @ weights.gap[:-1].T).reshape(*layers.windows.shape, -1)
    to_words = np.zeros((positions + 1, width), np.float32)
    for place, column in enumerate(layers.windows.T):
        to_words[column] += to_windows[:, place, :width]
    return Weights(
        word=_of_layer(inputs.words, to_words[:-1] * (layers.words > 0)),
        gap=_of_layer(layers.surroundings, to_gaps),
        roles=_of_layer(layers.gaps, to_roles),
        span=_of_layer(inputs.spans, to_spans),
        hidden=_of_layer(layers.spans, to_hidden),
        score=_of_layer(layers.hidden, to_scores),
    )


def _of_layer(values: Float32s, errors: Float32s) -> Float32s:
    return np.vstack((values.T @ errors, np.ones(len(errors), np.float32) @ errors))


@fast_kernel
def _unjoin(
    lengths: Int64s, roles: Float32s, to_spans: Float32s, strongest: Int64s, to_roles: Float32s
) -> None:
    width = len(strongest)
    first = cell = 0
    for length in lengths:
        for start in range(first, first + length - 1):
            for k in range(width):
                strongest[k] = start + 1
            for end in range(start + 2, first + length + 1):
                for k in range(width):
                    inside, error = 2 * width + k, to_spans[cell, k]
                    passed = roles[end - 1, inside] > roles[strongest[k], inside]
                    strongest[k] = end - 1 if passed else strongest[k]
                    to_roles[start, k] += error
                    to_roles[end, width + k] += error
                    to_roles[strongest[k], inside] += error
                cell += 1
        first += length + 1
