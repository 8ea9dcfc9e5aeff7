"""The scorer's kernels against plain loops, and the fit's gradient against differences."""

import numpy as np
import pytest

from ablstream.brackets.chart import Charts, cell_of
from ablstream.brackets.network import REACH, Weights
from ablstream.brackets.scorer import Scorer
from ablstream.brackets.statistics import PHRASE_WIDTH, STEP
from ablstream.brackets.stored import fitted_weights
from ablstream.learn.brackets.statistics import measure_statistics
from benchmarks.context.forward import run_network
from benchmarks.context.gradient import gradient
from benchmarks.context.inputs import read_inputs
from tests.brackets.streams import evidence_of, numbered, requests

LINES = [*requests(5), "", "bus", "a new word to rome"]


def inputs_of(statistics, lines):
    sentences = numbered(lines)
    units = statistics.lexicon.units_of(sentences.words)[sentences.text]
    return read_inputs(statistics, units, sentences.lengths)


@pytest.fixture(scope="module", params=[False, True], ids=["forwards", "mirrored"])
def statistics(request):
    return measure_statistics(evidence_of(requests(300)), request.param)


def test_inputs_equal_plain_look_ups(statistics):
    table, lexicon = statistics.phrases, statistics.lexicon
    longer = (tuple(table.words_of(row)) for row in range(len(lexicon.words), len(table)))
    phrases = dict(zip(longer, statistics.phrase_features, strict=True))
    step = -1 if statistics.mirrored else 1

    def phrase(units):
        return phrases.get(tuple(units[::step]), np.zeros(PHRASE_WIDTH))

    def pair(first, second):
        return statistics.pair_features[statistics.classes[first], statistics.classes[second]]

    words, links, spans = [], [], []
    for line in LINES[::step]:
        units = [0, *lexicon.units_of(line.split()[::step]), 0]
        for i in range(1, len(units)):
            words.append(statistics.word_features[units[i]])
            links.append([*phrase(units[i - 1 : i + 1]), *pair(units[i - 1], units[i])])
            for j in range(i + 2, len(units)):
                pairs = [pair(units[a], units[b]) for a in (i - 1, i) for b in (j, j - 1)]
                spans.append(np.concatenate([phrase(units[i:j]), *pairs]))
    inputs = inputs_of(statistics, LINES)
    assert np.array_equal(inputs.words / STEP, words)
    assert np.array_equal(inputs.links / STEP, links)
    assert np.array_equal(inputs.spans[:, : len(spans[0])] / STEP, spans)


def test_scores_equal_plain_algebra(statistics):
    def layer(values, matrix):
        return values @ matrix[:-1] + matrix[-1]

    weights, expected = fitted_weights(), []
    for line in LINES[:: -1 if statistics.mirrored else 1]:
        (length,), words, links, spans = inputs_of(statistics, [line])
        positions = np.hstack([layer(words, weights.word).clip(0), links])
        padded = np.pad(positions, ((REACH, REACH), (0, 0)))
        windows = np.array([padded[gap : gap + 2 * REACH].ravel() for gap in range(length + 1)])
        roles = layer(layer(windows, weights.gap).clip(0), weights.roles)
        opens, closes, inside = np.split(roles, 3, axis=1)
        for i, j in zip(*np.triu_indices(length + 1, 2), strict=True):
            own = layer(spans[cell_of(length, i, j)], weights.span)
            joined = (own + opens[i] + closes[j] + inside[i + 1 : j].max(axis=0)).clip(0)
            expected += list(layer(layer(joined, weights.hidden).clip(0), weights.score))
    scores = run_network(weights, inputs_of(statistics, LINES)).scores
    assert scores == pytest.approx(expected, abs=1e-4)


def test_the_scorer_gives_the_scores_that_were_fitted(statistics):
    sentences, expected = numbered(LINES), []
    for line, length in zip(LINES, sentences.lengths, strict=True):
        scores = run_network(fitted_weights(), inputs_of(statistics, [line])).scores
        start, end = np.triu_indices(length + 1, 2)
        scored = (length - end, length - start) if statistics.mirrored else (start, end)
        expected += list(scores[cell_of(length, *scored)])
    units = statistics.lexicon.units_of(sentences.words)[sentences.text]
    _, scores = Scorer(statistics, fitted_weights()).score(units, sentences.lengths)
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("layer", Weights._fields)
def test_the_gradient_equals_differences(statistics, layer):
    weights, inputs = fitted_weights(), inputs_of(statistics, LINES)
    wanted = (np.random.default_rng(0).random(len(inputs.spans)) < 0.2).astype(np.float32)
    errors = Charts(inputs.lengths).marginals(run_network(weights, inputs).scores) - wanted
    slope = getattr(gradient(weights, inputs, wanted), layer)
    nudge = 1e-3 * slope / np.linalg.norm(slope)
    up, down = (
        run_network(weights._replace(**{layer: getattr(weights, layer) + each}), inputs).scores
        for each in (nudge, -nudge)
    )
    assert errors @ (up - down) / 2e-3 == pytest.approx(np.linalg.norm(slope), rel=0.03)
