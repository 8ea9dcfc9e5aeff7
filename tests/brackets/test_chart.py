from itertools import combinations

import numpy as np
import pytest

from ablstream.brackets.chart import Charts, cell_of
from ablstream.brackets.network import MAX_WORDS
from ablstream.brackets.selection import list_spans

LENGTHS = np.array([3, 0, 6, 1, 2, 5, 4, 6, *[4] * 17])  # more of one length than lanes


def spans(length):
    return [(i, j) for i in range(length) for j in range(i + 2, length + 1)]


def non_crossing_sets(length):
    sets = [[]]
    for cell, (i, j) in enumerate(every := spans(length)):
        sets += [[*s, cell] for s in sets if not any(every[c][0] < i < every[c][1] < j for c in s)]
    return sets


def random_charts(seed):
    starts = Charts(LENGTHS).starts
    return np.random.default_rng(seed).normal(0, 2, starts[-1]).astype(np.float32), starts


def test_listed_spans_are_those_of_their_cells_but_whole_sentences():
    charts = Charts(LENGTHS)
    cells = np.arange(charts.size, dtype=np.float32)
    sentence, start, end, found = list_spans(LENGTHS, cells, cells >= 0)
    expected = [(s, i, -j) for s, n in enumerate(LENGTHS) for i, j in spans(n) if j - i < n]
    assert list(zip(sentence, start, -end, strict=True)) == sorted(expected)
    assert np.array_equal(found, charts.starts[sentence] + cell_of(LENGTHS[sentence], start, end))


@pytest.mark.parametrize("seed", range(5))
def test_best_spans_equal_brute_force(seed):
    gains, starts = random_charts(seed)
    chosen = Charts(LENGTHS).best_spans(gains.astype(float))
    for length, first, stop in zip(LENGTHS, starts, starts[1:], strict=False):
        best = max(non_crossing_sets(length), key=lambda s, at=first: gains[at:][s].sum())
        assert np.flatnonzero(chosen[first:stop]).tolist() == best


@pytest.mark.parametrize("seed", range(5))
def test_marginals_equal_brute_force(seed):
    scores, starts = random_charts(seed)
    found = Charts(LENGTHS).marginals(scores)
    for length, first, stop in zip(LENGTHS, starts, starts[1:], strict=False):
        expected, total = np.zeros(stop - first), 0.0
        for cells in non_crossing_sets(length):
            weight = np.exp(scores[first:][cells].sum(dtype=float))
            expected[cells] += weight
            total += weight
        assert found[first:stop] == pytest.approx(expected / total, abs=1e-5)


@pytest.mark.parametrize(("score", "brackets"), [(1e6, MAX_WORDS - 1), (-1e6, 0)])
def test_marginals_survive_extreme_scores(score, brackets):
    charts = Charts(np.array([MAX_WORDS]))
    found = charts.marginals(np.full(charts.size, score, np.float32))
    assert found.sum() == pytest.approx(brackets, abs=0.1)


def test_equal_gains_give_a_full_tree():
    found = np.array(spans(40))[Charts(np.array([40])).best_spans(np.ones(780))]
    assert len(found) == 39
    assert not any(a < i < b < j for (a, b), (i, j) in combinations(found.tolist(), 2))


def test_cells_must_match_lengths():
    with pytest.raises(ValueError, match="do not match"):
        Charts(np.array([4])).best_spans(np.ones(5))
