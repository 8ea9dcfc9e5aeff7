"""Compiled kernels do what Python does with the same source."""

import numpy as np
import pytest

from ablstream.arrays import _compiler


def shuffle(grid, places, both):
    best, (weights, shift) = -1, both
    for place in places:
        if place % 2:
            odd = place
            best = max(best, odd, int(grid[place, -1]))
        grid[place, np.uint64(1)] += min(weights[place], shift) + both[1]
        grid[place][0] = best
    return best


@pytest.mark.parametrize("view", [np.s_[:, :], np.s_[::2, ::-1]])
@pytest.mark.parametrize("order", "CF")
def test_subscripts_and_variables_in_any_layout(view, order):
    random = np.random.default_rng(0)
    values = random.integers(0, 50, (12, 3))
    rest = random.integers(-6, 6, 40).astype(np.int32), (random.integers(0, 9, 6), 4)
    grids = [np.array(values, order=order) for _ in range(2)]
    assert _compiler()(shuffle)(grids[0][view], *rest) == shuffle(grids[1][view], *rest)
    assert (grids[0] == grids[1]).all()


def test_bounds_are_checked_when_that_is_asked_for():
    checked = _compiler()(shuffle, boundscheck=True)
    with pytest.raises(IndexError):
        checked(np.zeros((2, 3), int), np.array([2]), (np.zeros(3, int), 0))


def test_only_machine_code_stays_in_memory():
    compiled = _compiler()(shuffle)
    assert compiled(np.zeros((2, 3), int), np.array([1]), (np.zeros(3, int), 0)) == 1
    [library] = [each.library for each in compiled.overloads.values()]
    assert not [*library._final_module.functions, *library._get_module_for_linking().functions]
