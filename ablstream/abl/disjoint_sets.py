"""Union-find. `parents` starts as `arange(size)`, and a set's root is its smallest member."""

from ablstream.arrays import Int32s, kernel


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
def join_pairs(parents: Int32s, firsts: Int32s, seconds: Int32s) -> None:
    """Afterwards each member's parent is its root."""
    for pair in range(len(firsts)):
        join(parents, firsts[pair], seconds[pair])
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]
