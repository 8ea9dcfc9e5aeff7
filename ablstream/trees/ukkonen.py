"""Ukkonen's online construction of a generalized suffix tree, with live statistics.

E. Ukkonen, "On-line construction of suffix trees", Algorithmica 14(3), 1995. Adding a sentence
takes time linear in its length plus the forks that its suffixes pass through.
"""

import numpy as np

from ablstream.arrays import Int32s, Int64s, Records, kernel
from ablstream.text.privacy import add_voice
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.nodes import ROOT, Tree, add_edge, c_log_c, home_of, slot_of, wide
from ablstream.trees.prefetch import prefetch


@kernel
def _look_ahead(tree: Tree, lanes: Records, count: int) -> None:
    """Walk these suffixes down the tree side by side, only to fill the cache.

    Insertion waits for memory at each step, as each depends on the last. These walks do not
    depend on each other, so their waits overlap.
    """
    text, nodes, forks, edges = tree
    starts, reached, words = lanes[0], lanes[1], lanes[2]
    while count:
        for lane in range(count):
            fork = forks[reached[lane]]
            words[lane] = text[np.uint64(min(starts[lane] + fork.depth, len(text) - 1))]
            prefetch(edges, np.uint64(home_of(fork, wide(words[lane]))))
        going = np.uint64(0)
        for lane in range(count):
            child = edges[slot_of(edges, forks[reached[lane]], wide(words[lane]))].child
            prefetch(nodes, child)
            prefetch(forks, np.uint64(max(child, ROOT)))
            starts[going], reached[going] = starts[lane], child
            going += np.uint64(child > ROOT)
        count = wide(going)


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
    tree: Tree,
    spare: Int64s,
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
    uses: Int32s,
    leaves: Int32s,
    risen: Int32s,
) -> tuple[int, int, int]:
    """Add `weights[i]` occurrences of each `sentences[i]`; those from `first_new` on are new.

    `voices` has a pair for each node and `heard` for each of `sentences`, or both are empty.
    The arrays must have room for a fork and a leaf for each new word. `lanes`, `uses` and `leaves`
    are scratch space: the second is zeros, and the third as long as the longest sentence.
    Forks whose utterances have grown by about a quarter, to `least_risen` or more, go to `risen`
    while there is room. Returns the numbers of forks, of leaves and of risen forks.
    """
    text, nodes, forks, edges = tree
    risen_count = ahead = 0
    for index in range(len(sentences)):
        if ahead == index:
            count = 0
            while ahead < len(sentences) and count < lanes.shape[1] // 2:
                begin, end = starts[sentences[ahead]], starts[sentences[ahead] + 1]
                for start in range(begin, min(end, begin + lanes.shape[1] - count)):
                    lanes[0, count], lanes[1, count] = start, ROOT
                    count += 1
                ahead += 1
            _look_ahead(tree, lanes, count)
        sentence = sentences[index]
        begin, end = starts[sentence], starts[sentence + 1]

        # The active point is text[suffix:position], at or below `active`.
        active, suffix = wide(ROOT), begin
        for position in range(begin, end):
            word = wide(text[position])
            unlinked = wide(ROOT)
            while suffix <= position:
                matched, depth = position - suffix, forks[active].depth
                slot = slot_of(edges, forks[active], text[suffix + depth])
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
                        forks[fork].c_log_c = c_log_c(lower.count)
                        lower.parent = fork
                        add_edge(edges, spare, forks[fork], following, child)
                if unlinked != ROOT:
                    forks[unlinked].link = fork
                unlinked = fork if fork != active else wide(ROOT)
                if not present:
                    leaf_count += 1
                    child = -leaf_count
                    leaf = nodes[child]
                    leaf.start, leaf.parent = suffix, fork
                    add_edge(edges, spare, forks[fork], word, child)
                elif word != BOUNDARY:
                    break
                leaves[suffix - begin] = child
                suffix += 1
                active = wide(forks[active].link)

        if len(voices):
            _add_voices(nodes, voices, leaves[: end - begin], heard[index, 0], heard[index, 1])

        # Count from the leaves upwards. A fork waits for all its children that this sentence
        # reaches, so it is updated once even if the sentence repeats a phrase 2,000 times.
        # Only suffixes that begin with the same word can meet.
        for position in range(begin, end):
            uses[np.uint64(text[position] & len(uses) - 1)] += 1
        for offset in range(end - begin):
            number = (
                leaves[offset]
                if uses[np.uint64(text[begin + offset] & len(uses) - 1)] > 1
                else ROOT
            )
            while number != ROOT:
                number = nodes[number].parent
                forks[number].waiting += number != ROOT
                if forks[number].waiting > 1:
                    break
        for offset in range(end - begin):
            uses[np.uint64(text[begin + offset] & len(uses) - 1)] = 0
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
                number = node.parent
                if parent.waiting:
                    parent.gain += gain
                    parent.waiting -= 1
                    if parent.waiting:
                        break
                    gain, parent.gain = parent.gain, 0
    return fork_count, leaf_count, risen_count
