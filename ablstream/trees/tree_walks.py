"""Kernels that read a suffix tree."""

from ablstream.arrays import Int32s, Int64s, Records, kernel
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.nodes import ROOT, slot_of, wide
from ablstream.trees.prefetch import prefetch

_AHEAD = 16


@kernel
def locate(
    text: Int32s, nodes: Records, forks: Records, edges: Records, phrases: Int32s, found: Int32s
) -> None:
    """For each row of `phrases`, the node at or just below its end; ROOT if it never occurs."""
    for row in range(len(phrases)):
        number = wide(ROOT)
        for depth in range(phrases.shape[1]):
            word = wide(phrases[row, depth])
            if depth > 0 and phrases[row, depth - 1] == BOUNDARY:
                number = ROOT
            elif number >= ROOT and forks[number].depth == depth:
                number = edges[slot_of(edges, forks[number], word)].child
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
    supports: Int32s,
    counts: Int64s,
) -> None:
    """What follows the phrases of length `depth` that end at or above the nodes `found`.

    Phrase i fills the outputs from `offsets[i]` to `offsets[i + 1]`.
    """
    for row in range(len(found)):
        prefetch(forks, max(found[min(row + 2 * _AHEAD, len(found) - 1)], ROOT))
        prefetch(edges, forks[max(found[min(row + _AHEAD, len(found) - 1)], ROOT)].block)
        number, place, end = found[row], offsets[row], offsets[row + 1]
        if number > ROOT and forks[number].depth == depth:
            slot = forks[number].block
            while place < end:  # with no branch on whether a slot is free
                words[place], children[place] = edges[slot].word, edges[slot].child
                place, slot = place + (edges[slot].child != ROOT), slot + 1
        elif place < end:
            words[place], children[place] = text[nodes[number].start + depth], number
    for place in range(len(children)):
        prefetch(nodes, children[min(place + 2 * _AHEAD, len(children) - 1)])
        node = nodes[children[place]]
        supports[place], counts[place] = node.support, node.count
