import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import gammaln

from ablstream.learn.classes.mixture import Mixture
from ablstream.learn.exchange import UNPLACED

PRIOR, HERDING, SIZE = 2.0, 0.5, 6  # so few classes that the shortlist holds them all


def log_chance(views, classes):
    total = HERDING * gammaln(np.bincount(classes[classes >= 0]).clip(1)).sum()
    for view in views:
        base = PRIOR * (view.sum(axis=0) + 0.1) / (view.sum(axis=0) + 0.1).sum()
        for label in range(SIZE):
            counts = view[classes == label].sum(axis=0)
            total += gammaln(counts + base).sum() - gammaln(counts.sum() + PRIOR)
    return total


@pytest.mark.parametrize("seed", range(20))
def test_each_move_is_the_best_by_the_whole_likelihood(seed):
    rng = np.random.default_rng(seed)
    views = [
        rng.poisson(rng.gamma(0.3, 10, (15, width))) + np.eye(15, width, dtype=int)
        for width in (5, 7)
    ]
    start = rng.integers(UNPLACED, 4, 15, dtype=np.int32)
    inertia, closed, order = rng.uniform(0, 5, 15), np.arange(SIZE) == 0, rng.permutation(15)[:12]
    expected = start.copy()
    for item in [*order, *order]:

        def gain(label, item=item):
            moved = np.where(np.arange(15) == item, label, expected)
            return round(log_chance(views, moved) + inertia[item] * (label == start[item]), 6)

        own = [label for label in (start[item], expected[item]) if label != UNPLACED]
        expected[item] = max([*own, *range(1, SIZE)], key=gain)
    mixture = Mixture(list(map(csr_array, views)), PRIOR, HERDING)
    assert mixture.assign(start, order, inertia, closed, 2).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_linked_items_move_only_to_their_neighbours_classes(seed):
    rng = np.random.default_rng(seed)
    counts, links = rng.poisson(0.7, (40, 9)), rng.random((40, 40)) < 0.1
    start = rng.permutation(40).astype(np.int32) % 3
    expected = start.copy()
    for item in range(40):

        def gain(label, item=item):
            others = counts[(expected == label) & (np.arange(40) != item)].sum(axis=0) + PRIOR / 9
            both = others + counts[item]
            by_feature = (gammaln(both) - gammaln(others)).sum()
            return round(by_feature - gammaln(both.sum()) + gammaln(others.sum()), 6)

        expected[item] = max([expected[item], *expected[links[item]]], key=gain)
    mixture = Mixture([csr_array(counts)], PRIOR, 0.0, even=True, links=csr_array(links))
    found = mixture.assign(start, np.arange(40), np.zeros(40), np.zeros(3, bool), 1)
    assert found.tolist() == expected.tolist()
