"""Naive Bayes against its formulas, on whole tables."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from ablstream.learn.assistant.naive_bayes import NaiveBayes
from ablstream.learn.assistant.tuning import BACKGROUND


@pytest.mark.parametrize("size", [1, 3, 40])
def test_fits_with_and_without_each_row(size):
    random = np.random.default_rng(size)
    rows = random.random((60, 25)) * (random.random((60, 25)) < 0.2)
    rows[:, 0], labels = 1, random.integers(0, size, len(rows))
    model, members = (
        NaiveBayes(csr_array(rows, dtype=np.float32), labels, size),
        np.eye(size)[labels],
    )

    counts = (rows > 0).T @ members
    usual = (counts.sum(axis=0) + 1e-6) / counts.sum()
    smoothed = (counts + 2 * usual) / (counts.sum(axis=1, keepdims=True) + 2)
    weighed = rows * (smoothed * np.log(smoothed / usual)).sum(axis=1).clip(1e-4)
    weighed /= np.linalg.norm(weighed, axis=1, keepdims=True)
    shares, prior = weighed.sum(axis=0) / weighed.sum(), weighed.sum() / len(rows)

    def fit(row, counted):
        sums = weighed[counted].T @ members[counted]
        ratios = (sums / shares[:, None] + prior) / (sums.sum(axis=0) + prior)
        return weighed[row] @ np.log(BACKGROUND + (1 - BACKGROUND) * ratios) / weighed[row].sum()

    each = np.arange(len(rows))
    found = model.fit_of(csr_array(rows, dtype=np.float32))
    assert found == pytest.approx(np.array([fit(row, each) for row in each]), abs=1e-4)
    left_out = np.array([fit(row, each != row) for row in each])
    assert model.left_out() == pytest.approx(left_out, abs=1e-4)
