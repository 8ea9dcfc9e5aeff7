"""How a suffix tree lies in flat arrays.

Forks (inner nodes) are numbered from 0, the root, upwards, and leaves from -1 downwards, so both
share `nodes` and only forks pay for `forks`. Each fork owns a block of `edges`: an open-addressing
table of its children, keyed by the first word on their edges, in which ROOT marks a free slot. So
the edges of common phrases lie together, and stay in the processor's cache. All sentences end in
the same word, BOUNDARY, so a suffix that is already present ends on an existing leaf.
"""

from collections.abc import Callable
from math import log2
from typing import Any

import numpy as np

from ablstream.arrays import Int32s, Int64s, Records, kernel, wrapping_product
from ablstream.text.sentence_hash import MULTIPLIER

ROOT = 0
_C_LOG_C = np.arange(2048) * np.log2(np.arange(2048).clip(1))

# Numba compiles a kernel again for each integer type that it is called with.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

NODE = np.dtype(
    [
        ("start", np.int32),  # of the phrase's first occurrence in the text
        ("parent", np.int32),
        ("support", np.int32),  # see `utterances_of`
        ("count", np.int64),  # occurrences, repeats included
    ]
)
FORK = np.dtype(  # half a cache line
    [
        ("c_log_c", np.float64),  # summed over the children's counts
        ("depth", np.int32),
        ("link", np.int32),
        ("children", np.int32),
        ("block", np.int32),  # its first slot in `edges`
        ("slots", np.int32),  # a power of two
        ("waiting", np.int16),  # while counting: children that have yet to report
        ("gain", np.int16),  # while counting: occurrences that they have reported
    ]
)
EDGE = np.dtype([("word", np.int32), ("child", np.int32)], align=True)

Tree = tuple[Int32s, Records, Records, Records]  # its text, nodes, forks and edges


def utterances_of(support: Int32s) -> Int32s:
    """A node's support is the number of distinct sentences that hold its phrase, unless that is
    two. Then it is `~sentence` for the second of them, which the privacy rule has to know.
    """
    return np.where(support < 0, np.int32(2), support)


@kernel
def home_of(fork: Any, word: int) -> int:
    """The first slot to try for a child of this record of `forks`."""
    return fork.block + (wrapping_product(word, MULTIPLIER) >> 32 & fork.slots - 1)


@kernel
def slot_of(edges: Records, fork: Any, word: int) -> np.uint64:
    """Where the edge is, or where it would go."""
    slot = np.uint64(home_of(fork, word))
    while (edges[slot].word != word) & (edges[slot].child != ROOT):
        slot = np.uint64(fork.block + (wide(slot) - fork.block + 1 & fork.slots - 1))
    return slot


@kernel
def add_edge(edges: Records, spare: Int64s, fork: Any, word: int, child: int) -> None:
    """A block that would be over three quarters full is given up for one of twice the size.

    `spare[n]` is the first of a list of the blocks of 2 ** n slots that were given up, or 0.
    `spare[0]` is the number of slots that have ever been taken.
    """
    old, slots = fork.block, fork.slots
    fork.children += 1
    if 4 * fork.children > 3 * slots:
        bits = 2
        while 1 << bits <= slots:
            bits += 1
        fork.block, fork.slots = spare[bits] or spare[0], 1 << bits
        if spare[bits]:
            spare[bits], edges[fork.block].word = edges[fork.block].word, 0
        else:
            spare[0] += fork.slots
        for slot in range(old, old + slots):
            if edges[slot].child != ROOT:
                edges[slot_of(edges, fork, edges[slot].word)] = edges[slot]
                edges[slot].child = ROOT
        if slots:
            edges[old].word, spare[bits - 1] = spare[bits - 1], old
    edge = edges[slot_of(edges, fork, word)]
    edge.word, edge.child = word, child


@kernel
def c_log_c(count: int) -> float:
    return _C_LOG_C[np.uint64(count)] if count < len(_C_LOG_C) else count * log2(count)
