"""Union-find. `parents` starts as `arange(size)`, and a set's root is its smallest member."""

import numpy as np

from ablstream.arrays import Int32s, kernel


def join_pairs(parents: Int32s, firsts: Int32s, seconds: Int32s) -> None:
    """Afterwards each member's parent is its root."""
    _join_pairs(parents, firsts.astype(np.int32), seconds.astype(np.int32))


@kernel
def join(parents: Int32s, first: int, second: int) -> None:
    """Rem's algorithm, which shortens both paths as it climbs them."""
    while parents[first] != parents[second]:
        if parents[first] < parents[second]:
            first, second = second, first
        above = parents[first]
        parents[first] = parents[second]
        first = above


@kernel
def _join_pairs(parents: Int32s, firsts: Int32s, seconds: Int32s) -> None:
    for pair in range(len(firsts)):
        join(parents, firsts[pair], seconds[pair])
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]
