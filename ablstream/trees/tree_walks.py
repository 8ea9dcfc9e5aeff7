"""Kernels that read a suffix tree."""

from ablstream.arrays import Int32s, Int64s, Records, kernel
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.nodes import ROOT, guess_child, hash_edge, slot_of, wide
from ablstream.trees.prefetch import prefetch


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
                number = edges[slot_of(nodes, edges, number, word)].child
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
    lanes: Records,
    offsets: Int64s,
    words: Int32s,
    children: Int32s,
    supports: Int32s,
    counts: Int64s,
) -> None:
    """What follows the phrases of length `depth` that end at or above the nodes `found`.

    Phrase i fills the outputs from `offsets[i]` to `offsets[i + 1]`, newest branch first.
    """
    row = count = 0
    while row < len(found) or count:
        while row < len(found) and count < len(lanes):
            number, place = found[row], offsets[row]
            row += 1
            if place == offsets[row]:
                continue
            if number > ROOT and forks[number].depth == depth:
                lane = lanes[count]
                lane.start, lane.end = place, offsets[row]
                lane.node, lane.word = number, forks[number].first_child
                count += 1
            else:
                words[place], children[place] = text[nodes[number].start + depth], number
                supports[place], counts[place] = nodes[number].support, nodes[number].count
        for index in range(count):
            lane = lanes[index]
            lane.hash = hash_edge(wide(lane.node), wide(lane.word))
            prefetch(edges, lane.hash & (len(edges) - 1))
        for index in range(count):
            prefetch(nodes, guess_child(edges, wide(lanes[index].hash)))
        going = 0
        for index in range(count):
            lane = lanes[index]
            child = edges[slot_of(nodes, edges, wide(lane.node), wide(lane.word))].child
            words[lane.start], children[lane.start] = lane.word, child
            supports[lane.start], counts[lane.start] = nodes[child].support, nodes[child].count
            lane.start, lane.word = lane.start + 1, nodes[child].sibling
            if lane.start < lane.end:
                lanes[going] = lane
                going += 1
        count = going
