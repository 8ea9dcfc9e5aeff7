from itertools import combinations

import numpy as np
import pytest

from ablstream.brackets import chart

LENGTHS = np.array([3, 0, 6, 1, 2, 5, 4, 6])


def spans(length):
    return [(i, j) for i in range(length) for j in range(i + 2, length + 1)]


def non_crossing_sets(length):
    sets = [[]]
    for cell, (i, j) in enumerate(every := spans(length)):
        sets += [[*s, cell] for s in sets if not any(every[c][0] < i < every[c][1] < j for c in s)]
    return sets


def random_charts(seed):
    starts = chart.chart_starts(LENGTHS)
    return np.random.default_rng(seed).normal(0, 2, starts[-1]).astype(np.float32), starts


def test_cells_and_spans_are_inverse():
    starts = chart.chart_starts(LENGTHS)
    found = chart.spans_of(LENGTHS, np.ones(starts[-1], bool))
    assert found.tolist() == [[s, *span] for s, n in enumerate(LENGTHS) for span in spans(n)]
    sentence, start, end = found.T
    cells = starts[sentence] + chart.cell_of(LENGTHS[sentence], start, end)
    assert cells.tolist() == list(range(starts[-1]))


@pytest.mark.parametrize("seed", range(5))
def test_best_spans_equal_brute_force(seed):
    gains, starts = random_charts(seed)
    chosen = chart.best_spans(LENGTHS, gains)
    for length, first, stop in zip(LENGTHS, starts, starts[1:], strict=False):
        best = max(non_crossing_sets(length), key=lambda s, at=first: gains[at:][s].sum())
        assert np.flatnonzero(chosen[first:stop]).tolist() == best


@pytest.mark.parametrize("seed", range(5))
def test_marginals_equal_brute_force(seed):
    scores, starts = random_charts(seed)
    found = chart.marginals(LENGTHS, scores)
    for length, first, stop in zip(LENGTHS, starts, starts[1:], strict=False):
        expected, total = np.zeros(stop - first), 0.0
        for cells in non_crossing_sets(length):
            weight = np.exp(scores[first:][cells].sum(dtype=float))
            expected[cells] += weight
            total += weight
        assert found[first:stop] == pytest.approx(expected / total, abs=1e-5)


@pytest.mark.parametrize(("score", "brackets"), [(1e6, chart.MAX_MARGINAL_WORDS - 1), (-1e6, 0)])
def test_marginals_survive_extreme_scores(score, brackets):
    lengths = np.array([chart.MAX_MARGINAL_WORDS])
    found = chart.marginals(lengths, np.full(chart.chart_starts(lengths)[-1], score, np.float32))
    assert found.sum() == pytest.approx(brackets, abs=0.1)


def test_equal_gains_give_a_full_tree():
    lengths = np.array([40])
    found = chart.spans_of(lengths, chart.best_spans(lengths, np.ones(780)))
    assert len(found) == 39
    assert not any(a < i < b < j for (_, a, b), (_, i, j) in combinations(found.tolist(), 2))


def test_cells_must_match_lengths():
    with pytest.raises(ValueError, match="do not match"):
        chart.best_spans(np.array([4]), np.ones(5))
