"""How a suffix tree lies in flat arrays.

Forks (inner nodes) are numbered from 0, the root, upwards, and leaves from -1 downwards, so both
share `nodes` and only forks pay for `forks`. `edges` is an open-addressing table of node numbers,
keyed by each node's parent and the first word on its edge; ROOT marks a free slot. All sentences
end in the same word, BOUNDARY, so a suffix that is already present ends on an existing leaf.
"""

from collections.abc import Callable
from math import log2
from typing import Any

import numpy as np

from ablstream.arrays import Int32s, Records, kernel, wrapping_product

ROOT = 0
_C_LOG_C = np.arange(2048) * np.log2(np.arange(2048).clip(1))

# Numba compiles a kernel again for each integer type that it is called with.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

NODE = np.dtype(
    [
        ("start", np.int32),  # of the phrase's first occurrence in the text
        ("parent", np.int32),
        ("sibling", np.int32),  # the word of the parent's next child; a split leaves it valid
        ("support", np.int32),  # see `utterances_of`
        ("count", np.int64),  # occurrences, repeats included
    ],
    align=True,
)
FORK = np.dtype(
    [
        ("depth", np.int32),
        ("link", np.int32),
        ("children", np.int32),
        ("first_child", np.int32),  # a word, like `sibling`
        ("waiting", np.int32),  # while counting: children that have yet to report
        ("gain", np.int32),  # while counting: occurrences that they have reported
        ("c_log_c", np.float64),  # summed over the children's counts
    ],
    align=True,
)
# One of several walks that are made side by side.
LANE = np.dtype(
    [("start", "i4"), ("end", "i4"), ("node", "i4"), ("word", "i4"), ("hash", "u4")], align=True
)
EDGE = np.dtype([("hash", np.uint32), ("child", np.int32)], align=True)


def utterances_of(support: Int32s) -> Int32s:
    """A node's support is the number of distinct sentences that hold its phrase, unless that is
    two. Then it is `~sentence` for the second of them, which the privacy rule has to know.
    """
    return np.where(support < 0, np.int32(2), support)


@kernel
def hash_edge(parent: int, word: int) -> int:
    """Each step can be undone, so two words under one parent never share a hash."""
    hashed = word + (wrapping_product(parent, 0x1E3779B97F4A7C15) >> 24)
    hashed = wrapping_product(hashed, 0x2C1B3C6D) & 0xFFFFFFFF
    hashed = (hashed ^ hashed >> 15) * 0x297A2D39 & 0xFFFFFFFF
    return hashed ^ hashed >> 15


@kernel
def slot_of(nodes: Records, edges: Records, parent: int, word: int) -> int:
    """Where the edge is, or where it would go."""
    hashed, mask = hash_edge(parent, word), len(edges) - 1
    slot = hashed & mask
    while edges[slot].child != ROOT:
        if edges[slot].hash == hashed and nodes[edges[slot].child].parent == parent:
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def guess_child(edges: Records, hashed: int) -> int:
    """The child, going by the hash alone. It is nearly always right, and reads no node."""
    mask = len(edges) - 1
    slot = hashed & mask
    while edges[slot].hash != hashed and edges[slot].child != ROOT:
        slot = (slot + 1) & mask
    return edges[slot].child


@kernel
def c_log_c(count: int) -> float:
    return _C_LOG_C[np.uint64(count)] if count < len(_C_LOG_C) else count * log2(count)


@kernel
def rehash(edges: Records, larger: Records) -> None:
    mask = len(larger) - 1
    for old in range(len(edges)):
        if edges[old].child != ROOT:
            slot = wide(edges[old].hash) & mask
            while larger[slot].child != ROOT:
                slot = (slot + 1) & mask
            larger[slot] = edges[old]
