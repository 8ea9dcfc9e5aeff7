"""Ukkonen's online construction of a generalized suffix tree, with live statistics.

E. Ukkonen, "On-line construction of suffix trees", Algorithmica 14(3), 1995. Adding a sentence
takes time linear in its length plus the forks that its suffixes pass through.
"""

import numpy as np

from ablstream.arrays import Int32s, Int64s, Records, kernel
from ablstream.text.privacy import add_voice
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.nodes import ROOT, c_log_c, guess_child, hash_edge, slot_of, wide
from ablstream.trees.prefetch import prefetch

_STEPS_AHEAD = 6


@kernel
def _look_ahead(
    text: Int32s, nodes: Records, forks: Records, edges: Records, lanes: Records, count: int
) -> None:
    """Walk these suffixes down the tree side by side, only to fill the cache.

    Insertion waits for memory at each step, as each depends on the last. These walks do not
    depend on each other, so their waits overlap.
    """
    mask = len(edges) - 1
    for _ in range(_STEPS_AHEAD):
        going = 0
        for index in range(count):
            lane = lanes[index]
            place = lane.start + forks[lane.node].depth
            if place < lane.end:
                lane.hash = hash_edge(wide(lane.node), wide(text[place]))
                prefetch(edges, lane.hash & mask)
                lanes[going] = lane
                going += 1
        for index in range(going):
            lane = lanes[index]
            lane.node = guess_child(edges, wide(lane.hash))
            prefetch(nodes, lane.node)
            prefetch(forks, max(lane.node, ROOT))
        count = 0
        for index in range(going):
            prefetch(text, nodes[lanes[index].node].start)
            lanes[count] = lanes[index]
            count += lanes[index].node > ROOT


@kernel
def _add_voices(nodes: Records, voices: Int32s, leaves: Int32s, first: int, second: int) -> None:
    """A node has all the voices of those below it, so each walk ends where nothing is new."""
    for leaf in leaves:
        number = wide(leaf)
        while number != ROOT:
            changed = add_voice(voices, number, first) | add_voice(voices, number, second)
            number = wide(nodes[number].parent) if changed else ROOT


@kernel
def insert(
    text: Int32s,
    nodes: Records,
    forks: Records,
    edges: Records,
    voices: Int32s,
    fork_count: int,
    leaf_count: int,
    starts: Int64s,
    sentences: Int32s,
    weights: Int64s,
    heard: Int32s,
    first_new: int,
    least_risen: int,
    lanes: Records,
    leaves: Int32s,
    risen: Int32s,
) -> tuple[int, int, int]:
    """Add `weights[i]` occurrences of each `sentences[i]`; those from `first_new` on are new.

    `voices` has a pair for each node and `heard` for each sentence, or else both are empty.
    The arrays must have room for a fork and a leaf for each new word. `lanes` and `leaves` are
    scratch space, the second as long as the longest sentence. Forks whose utterances have grown by
    about a quarter, to `least_risen` or more, go to `risen` while there is room. Returns the
    numbers of forks, of leaves and of risen forks.
    """
    risen_count = ahead = 0
    for index in range(len(sentences)):
        if ahead == index:
            count = 0
            while ahead < len(sentences) and count < len(lanes) // 2:
                begin, end = starts[sentences[ahead]], starts[sentences[ahead] + 1]
                for start in range(begin, min(end, begin + len(lanes) - count)):
                    lanes[count].start, lanes[count].end, lanes[count].node = start, end, ROOT
                    count += 1
                ahead += 1
            _look_ahead(text, nodes, forks, edges, lanes, count)
        sentence = sentences[index]
        begin, end = starts[sentence], starts[sentence + 1]

        # The active point is text[suffix:position], at or below `active`.
        active, suffix = wide(ROOT), begin
        for position in range(begin, end):
            word = wide(text[position])
            unlinked = wide(ROOT)
            while suffix <= position:
                matched, depth = position - suffix, forks[active].depth
                slot = slot_of(nodes, edges, active, wide(text[suffix + depth]))
                child = wide(edges[slot].child)
                if child > ROOT and forks[child].depth <= matched:
                    active = child
                    continue
                fork, present = active, child != ROOT
                if present and matched > depth:
                    lower = nodes[child]
                    following = wide(text[lower.start + matched])
                    present = following == word
                    if not present:
                        fork = fork_count
                        fork_count += 1
                        nodes[fork] = lower
                        if len(voices):
                            voices[fork, 0], voices[fork, 1] = voices[child, 0], voices[child, 1]
                        edges[slot].child = fork
                        forks[fork].depth = matched
                        forks[fork].children = 1
                        forks[fork].first_child = following
                        forks[fork].c_log_c = c_log_c(lower.count)
                        lower.parent = fork
                        edge = edges[slot_of(nodes, edges, fork, following)]
                        edge.hash, edge.child = hash_edge(fork, following), child
                        slot = slot_of(nodes, edges, fork, word)
                if unlinked != ROOT:
                    forks[unlinked].link = fork
                unlinked = fork if fork != active else wide(ROOT)
                if not present:
                    leaf_count += 1
                    child = -leaf_count
                    leaf = nodes[child]
                    leaf.start, leaf.parent = suffix, fork
                    leaf.sibling = forks[fork].first_child
                    forks[fork].first_child = word
                    forks[fork].children += 1
                    edges[slot].hash, edges[slot].child = hash_edge(fork, word), child
                elif word != BOUNDARY:
                    break
                leaves[suffix - begin] = child
                suffix += 1
                active = wide(forks[active].link)

        if len(voices):
            _add_voices(
                nodes, voices, leaves[: end - begin], heard[sentence, 0], heard[sentence, 1]
            )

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
                before, node.count = node.count, node.count + gain * weights[index]
                if node.parent != ROOT:
                    parent.c_log_c += c_log_c(node.count) - c_log_c(before)
                if sentence >= first_new:
                    utterances = 3 if node.support < 0 else node.support + 1
                    node.support = ~sentence if utterances == 2 else utterances
                    is_round = (utterances & -utterances) * 8 > utterances
                    is_notable = number > ROOT and utterances >= least_risen
                    if is_round and is_notable and risen_count < len(risen):
                        risen[risen_count] = number
                        risen_count += 1
                parent.gain += gain
                parent.waiting -= 1
                if parent.waiting > 0:
                    break
                number, gain = node.parent, parent.gain
                parent.gain = 0
    return fork_count, leaf_count, risen_count
