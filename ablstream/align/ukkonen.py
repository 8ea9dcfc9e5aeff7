"""Ukkonen's online construction of a generalized suffix tree, with live statistics.

E. Ukkonen, "On-line construction of suffix trees", Algorithmica 14(3), 1995. Adding a sentence
takes time linear in its length plus the forks that its suffixes pass through.

Forks (inner nodes) are numbered from 0, the root, upwards, and leaves from -1 downwards, so both
share `nodes` and only forks pay for `forks`. `edges` is an open-addressing table of node numbers,
keyed by each node's (parent, word); ROOT marks a free slot. All sentences end in the same word,
BOUNDARY, so a suffix that is already present ends on an existing leaf.
"""

from collections.abc import Callable
from math import log2
from typing import Any

import numpy as np

from ablstream.arrays import Int32s, Int64s, Records, kernel
from ablstream.text.sentences import BOUNDARY

ROOT = 0

# Numba compiles a kernel again for each integer type that it is called with.
_wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

NODE = np.dtype(
    [
        ("start", np.int32),  # of the phrase's first occurrence in the text
        ("parent", np.int32),
        ("word", np.int32),  # the first on the edge from the parent
        ("sibling", np.int32),  # the word of the parent's next child; a split leaves it valid
        ("utterances", np.int32),  # distinct sentences that hold the phrase
        ("newest", np.int32),  # the last of those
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
EDGE = np.dtype([("hash", np.uint32), ("child", np.int32)], align=True)


@kernel
def _hash(parent: int, word: int) -> int:
    return ((parent * 0x1E3779B97F4A7C15 + word) * 0x3F58476D1CE4E5B9 >> 32) & 0xFFFFFFFF


@kernel
def _slot(nodes: Records, edges: Records, parent: int, word: int) -> int:
    """Where the edge is, or where it would go."""
    hashed, mask = _hash(parent, word), len(edges) - 1
    slot = hashed & mask
    while edges[slot].child != ROOT:
        # The stored hash saves a cache miss on each node that is not the one sought.
        if edges[slot].hash == hashed:
            node = nodes[edges[slot].child]
            if node.parent == parent and node.word == word:
                break
        slot = (slot + 1) & mask
    return slot


@kernel
def _c_log_c(count: int) -> float:
    return count * log2(count) if count > 1 else 0.0


@kernel
def rehash(edges: Records, larger: Records) -> None:
    mask = len(larger) - 1
    for old in range(len(edges)):
        if edges[old].child != ROOT:
            slot = _wide(edges[old].hash) & mask
            while larger[slot].child != ROOT:
                slot = (slot + 1) & mask
            larger[slot] = edges[old]


@kernel
def insert(
    text: Int32s,
    nodes: Records,
    forks: Records,
    edges: Records,
    fork_count: int,
    leaf_count: int,
    starts: Int64s,
    sentences: Int32s,
    weights: Int64s,
    first_new: int,
    leaves: Int32s,
    risen: Int32s,
) -> tuple[int, int, int]:
    """Add `weights[i]` occurrences of each `sentences[i]`; those from `first_new` on are new.

    The arrays must have room for a fork and a leaf for each new word. `leaves` is scratch space as
    long as the longest sentence. Forks whose utterances have grown by about a quarter go to
    `risen`, while there is room. Returns the numbers of forks, of leaves and of risen forks.
    """
    risen_count = 0
    for index in range(len(sentences)):
        sentence = sentences[index]
        begin, end = starts[sentence], starts[sentence + 1]

        # The active point is text[suffix:position], at or below `active`.
        active, suffix = _wide(ROOT), begin
        for position in range(begin, end):
            word = _wide(text[position])
            unlinked = _wide(ROOT)
            while suffix <= position:
                matched, depth = position - suffix, forks[active].depth
                slot = _slot(nodes, edges, active, _wide(text[suffix + depth]))
                child = _wide(edges[slot].child)
                if child > ROOT and forks[child].depth <= matched:
                    active = child
                    continue
                fork, present = active, child != ROOT
                if present and matched > depth:
                    lower = nodes[child]
                    following = _wide(text[lower.start + matched])
                    present = following == word
                    if not present:
                        fork = fork_count
                        fork_count += 1
                        nodes[fork] = lower
                        edges[slot].child = fork
                        forks[fork].depth = matched
                        forks[fork].children = 1
                        forks[fork].first_child = following
                        forks[fork].c_log_c = _c_log_c(lower.count)
                        lower.parent, lower.word = fork, following
                        edge = edges[_slot(nodes, edges, fork, following)]
                        edge.hash, edge.child = _hash(fork, following), child
                        slot = _slot(nodes, edges, fork, word)
                if unlinked != ROOT:
                    forks[unlinked].link = fork
                unlinked = fork if fork != active else _wide(ROOT)
                if not present:
                    leaf_count += 1
                    child = -leaf_count
                    leaf = nodes[child]
                    leaf.start, leaf.parent, leaf.word = suffix, fork, word
                    leaf.sibling = forks[fork].first_child
                    forks[fork].first_child = word
                    forks[fork].children += 1
                    edges[slot].hash, edges[slot].child = _hash(fork, word), child
                elif word != BOUNDARY:
                    break
                leaves[suffix - begin] = child
                suffix += 1
                active = _wide(forks[active].link)

        # Count from the leaves upwards. A fork waits for all its children that this sentence
        # reaches, so it is updated once even if the sentence repeats a phrase 2,000 times.
        for offset in range(end - begin):
            number = nodes[leaves[offset]].parent
            forks[number].waiting += 1
            while number != ROOT and forks[number].waiting == 1:
                number = nodes[number].parent
                forks[number].waiting += 1
        for offset in range(end - begin):
            number, gain = leaves[offset], np.int32(1)
            while number != ROOT:
                node = nodes[number]
                parent = forks[node.parent]
                before = _c_log_c(node.count)
                node.count += gain * weights[index]
                parent.c_log_c += _c_log_c(node.count) - before
                if sentence >= first_new:
                    node.utterances += 1
                    node.newest = sentence
                    is_round = (node.utterances & -node.utterances) * 8 > node.utterances
                    if number > ROOT and is_round and risen_count < len(risen):
                        risen[risen_count] = number
                        risen_count += 1
                parent.gain += gain
                parent.waiting -= 1
                if parent.waiting > 0:
                    break
                number, gain = node.parent, parent.gain
                parent.gain = 0
    return fork_count, leaf_count, risen_count


@kernel
def locate(
    text: Int32s, nodes: Records, forks: Records, edges: Records, phrases: Int32s, found: Int32s
) -> None:
    """For each row of `phrases`, the node at or just below its end; ROOT if it never occurs."""
    for row in range(len(phrases)):
        number = _wide(ROOT)
        for depth in range(phrases.shape[1]):
            word = _wide(phrases[row, depth])
            if depth > 0 and phrases[row, depth - 1] == BOUNDARY:
                number = ROOT
            elif number >= ROOT and forks[number].depth == depth:
                number = edges[_slot(nodes, edges, number, word)].child
            elif text[nodes[number].start + depth] != word:
                number = ROOT
            if number == ROOT:
                break
        found[row] = number


@kernel
def list_branches(
    text: Int32s,
    nodes: Records,
    forks: Records,
    edges: Records,
    found: Int32s,
    depth: int,
    offsets: Int64s,
    words: Int32s,
    children: Int32s,
    utterances: Int32s,
) -> None:
    """What follows the phrases of length `depth` that end at or above the nodes `found`.

    Phrase i fills the outputs from `offsets[i]` to `offsets[i + 1]`, newest branch first.
    """
    for row in range(len(found)):
        number = _wide(found[row])
        if number == ROOT:
            continue
        branching = number > ROOT and forks[number].depth == depth
        word = forks[number].first_child if branching else text[nodes[number].start + depth]
        for place in range(offsets[row], offsets[row + 1]):
            child = number
            if branching:
                child = edges[_slot(nodes, edges, number, _wide(word))].child
            words[place], children[place] = word, child
            utterances[place] = nodes[child].utterances
            word = nodes[child].sibling
