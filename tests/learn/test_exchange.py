from math import lgamma

import numpy as np
import pytest
from scipy.sparse import csr_array

from ablstream.learn.exchange import exchange

SIZE = 5


def score(pairs, classes):
    membership = np.eye(SIZE)[classes]
    counts = membership.T @ pairs @ membership
    sums = [*counts.sum(axis=0), *counts.sum(axis=1)]
    return sum(lgamma(n + 0.3) for n in counts.flat) - sum(lgamma(n + 0.6) for n in sums)


def random_pairs(seed, scale):
    rng = np.random.default_rng(seed)
    return (
        rng.integers(1, scale, (14, 14))
        * (rng.random((14, 14)) < 0.3)
        * (1 - np.eye(14, dtype=int))
    )


@pytest.mark.parametrize("scale", [5, 20_000])
@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_improves_the_result(seed, scale):
    pairs = random_pairs(seed, scale)
    classes = exchange(csr_array(pairs), SIZE, 50)
    assert classes[0] == 0 < classes[1:].min()
    # The one cell that an item's two sides can share is scored as two.
    slack = 0.02 * pairs.sum()
    for item in range(1, 14):
        for other in range(1, SIZE):
            moved = np.where(np.arange(14) == item, other, classes)
            assert score(pairs, moved) <= score(pairs, classes) + slack


def test_items_with_the_same_company_end_up_together():
    hidden = np.array([0, *[1, 2, 3] * 4])
    pairs = 5 * (np.roll(np.eye(4, dtype=int), 1, axis=1))[np.ix_(hidden, hidden)]
    classes = exchange(csr_array(pairs), 8, 10)
    assert np.array_equal(classes[:, None] == classes, hidden[:, None] == hidden)


def test_fixed_and_reluctant_items_stay():
    pairs, start = csr_array(random_pairs(0, 9)), np.arange(14, dtype=np.int32) % 4 + 1
    start[0] = 0
    assert not np.array_equal(exchange(pairs, SIZE, 5, start), start)
    assert np.array_equal(exchange(pairs, SIZE, 5, start, movable=False), start)
    assert np.array_equal(exchange(pairs, SIZE, 5, start, inertia=1e6), start)
