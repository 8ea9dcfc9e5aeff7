import pytest

from ablstream.abl.scoring import score_baselines, score_brackets
from ablstream.abl.tree import Tree

TREES = [
    Tree(list("abcd"), {(0, 4), (0, 1), (1, 4), (2, 4)}),
    Tree(list("abc"), {(0, 3), (0, 2)}),
    Tree(list("abc"), {(0, 3)}),
]


def test_scores_leave_out_trivial_spans():
    found = [[(0, 4), (0, 1), (2, 2), (2, 4), (0, 2), (2, 4)], [(0, 2)], [(1, 3)]]
    assert score_brackets(TREES, found) == pytest.approx((50, 200 / 3, 400 / 7, 75))


def test_baselines():
    scores = score_baselines(TREES)
    assert scores["right"].recall == pytest.approx(200 / 3)
    assert scores["left"].recall == pytest.approx(100 / 3)


def test_nothing_to_score():
    assert score_brackets([Tree(["a"], {(0, 1)})], [[]]) == (0, 0, 0, 0)
