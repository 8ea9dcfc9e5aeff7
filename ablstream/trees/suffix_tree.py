"""A suffix tree over words that grows in place. Fed reversed sentences, it is the prefix tree."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, Records, aligned_zeros, kernel
from ablstream.text.privacy import NO_VOICES
from ablstream.text.sentences import BOUNDARY
from ablstream.trees import ukkonen
from ablstream.trees.nodes import (
    EDGE,
    FORK,
    NODE,
    ROOT,
    Tree,
    home_of,
    slot_of,
    utterances_of,
    wide,
)
from ablstream.trees.prefetch import prefetch

_LANES = 192
_AHEAD = 16  # rows, for which a walk asks memory in advance
_BUCKETS = 1024  # of words, to tell which of them a sentence repeats
_SLOTS_A_NODE = 6  # at most: a block is three eighths full, after smaller ones as large together


class Branches(NamedTuple):
    """What follows some phrases: entries `offsets[i] : offsets[i + 1]` belong to phrase i."""

    offsets: Int64s
    words: Int32s
    nodes: Int32s  # of the phrase with that word added

    @property
    def rows(self) -> Int64s:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


class SuffixTree:
    """About 35 bytes for each word of a distinct sentence. A repeat takes no space.

    A phrase is addressed by its length and its node: the one at or just below its end, whose
    counts are also the phrase's. ROOT, whose counts stay 0, means "unseen".
    """

    def __init__(self, reserve_bytes: int = 0) -> None:
        # Zeroed memory costs nothing until it is written, and reserving it avoids copies.
        room = max(reserve_bytes // NODE.itemsize, 2)
        self.text = np.zeros(1, np.int32)
        self.nodes = np.zeros(room, NODE)
        self.forks = aligned_zeros(room, FORK)
        self.edges = aligned_zeros(_SLOTS_A_NODE * room, EDGE)
        self._spare = np.zeros(32, np.int64)  # see `add_edge`. No block starts at 0
        self.forks["block"][ROOT], self.forks["slots"][ROOT], self._spare[0] = 4, 4, 8
        self.voices = NO_VOICES  # beside `nodes`, from the first `add` that has any
        self.fork_count = 1
        self.leaf_count = 0

    def __len__(self) -> int:
        return self.fork_count + self.leaf_count

    @property
    def nbytes(self) -> int:
        of_nodes = len(self) * (NODE.itemsize + self.voices[:1].nbytes)
        return of_nodes + self.fork_count * FORK.itemsize + int(self._spare[0]) * EDGE.itemsize

    def add(
        self,
        text: Int32s,
        starts: Int64s,
        sentences: Int32s,
        weights: Int64s,
        first_new: int,
        least_risen: int,
        heard: Int32s = NO_VOICES,
    ) -> Int32s:
        """Count these sentences of `text`, which must only ever grow. See `ukkonen.insert`."""
        lengths = starts[sentences + 1] - starts[sentences]
        self.text = text
        self._make_room(int(lengths[sentences >= first_new].sum()))
        if len(heard) and not len(self.voices):
            self.voices = np.zeros((len(self.nodes), 2), np.int32)
        leaves = np.empty(lengths.max(initial=0), np.int32)
        risen = np.empty(2 * lengths.sum(), np.int32)
        self.fork_count, self.leaf_count, risen_count = ukkonen.insert(
            self._arrays, self._spare, self.voices, self.fork_count, self.leaf_count,
            starts, sentences, weights, heard, first_new, least_risen,
            np.empty((3, _LANES), np.uint32), np.zeros(_BUCKETS, np.int32), leaves, risen,
        )  # fmt: skip
        return risen[:risen_count].copy()

    def locate(self, phrases: Int32s) -> Int32s:
        """The node of each row of word numbers."""
        found = np.zeros(len(phrases), np.int32)
        _locate(self._arrays, np.ascontiguousarray(phrases, np.int32), found)
        return found

    def utterances(self, found: Int32s) -> Int32s:
        """How many distinct sentences hold each phrase."""
        return utterances_of(self.nodes["support"][found])

    def copy_of(self, field: str) -> Records:
        """A field of all nodes, by their numbers. It is far quicker than picking out many."""
        column = self.nodes[field]
        return np.concatenate([column[: self.fork_count], column[len(column) - self.leaf_count :]])

    def fan_out(self, found: Int32s, length: int) -> Int32s:
        """How many different words follow each phrase. The sentence's end counts as one."""
        forks = self.forks.take(np.maximum(found, ROOT))
        children = np.where(forks["depth"] == length, forks["children"], 1)
        return np.where(found == ROOT, 0, children)

    def entropy(self, found: Int32s, length: int) -> Float64s:
        """In bits, of the word that follows each phrase."""
        counts = np.maximum(self.nodes["count"][found], 1)
        bits = np.log2(counts) - self.forks["c_log_c"][np.maximum(found, ROOT)] / counts
        return np.where(self.fan_out(found, length) > 1, np.maximum(bits, 0), 0)

    def branches(self, found: Int32s, length: int, most: int | None = None) -> Branches:
        """The words that follow each phrase: all of them, or any `most`."""
        offsets = np.zeros(len(found) + 1, np.int64)
        np.cumsum(self.fan_out(found, length).clip(0, most), out=offsets[1:])
        words, nodes = np.empty((2, offsets[-1]), np.int32)
        _list_branches(self._arrays, found, length, offsets, words, nodes)
        return Branches(offsets, words, nodes)

    @property
    def _arrays(self) -> Tree:
        return self.text, self.nodes, self.forks, self.edges

    def _make_room(self, new_words: int) -> None:
        if len(self) + 2 * new_words > len(self.nodes):
            room = 2 * (len(self) + 2 * new_words)
            self.forks = _moved(self.forks, room, self.fork_count)
            self.edges = _moved(self.edges, _SLOTS_A_NODE * room, int(self._spare[0]))
            if len(self.voices):
                self.voices = _moved(self.voices, room, self.fork_count, self.leaf_count)
            self.nodes = _moved(self.nodes, room, self.fork_count, self.leaf_count)


def _moved(array: Records, room: int, first: int, last: int = 0) -> Records:
    """With only its first and its last entries, so that the memory between them is not touched."""
    larger = aligned_zeros(room * array[0].size, array.dtype).reshape(room, *array.shape[1:])
    larger[:first], larger[room - last :] = array[:first], array[len(array) - last :]
    return larger


@kernel
def _locate(tree: Tree, phrases: Int32s, found: Int32s) -> None:
    """All rows take each step from ROOT together, so that they do not wait for each other."""
    text, nodes, forks, edges = tree
    last = len(found) - 1
    for depth in range(phrases.shape[1]):
        for row in range(len(found)):
            near, far = min(row + _AHEAD, last), min(row + 2 * _AHEAD, last)
            prefetch(forks, max(found[far], ROOT))
            prefetch(edges, home_of(forks[max(found[near], ROOT)], phrases[near, depth]))
            prefetch(nodes, found[near])
            number, word = wide(found[row]), wide(phrases[row, depth])
            if depth > 0 and (number == ROOT or phrases[row, depth - 1] == BOUNDARY):
                found[row] = ROOT
            elif number >= ROOT and forks[number].depth == depth:
                found[row] = edges[slot_of(edges, forks[number], word)].child
            elif text[nodes[number].start + depth] != word:
                found[row] = ROOT


@kernel
def _list_branches(
    tree: Tree, found: Int32s, depth: int, offsets: Int64s, words: Int32s, children: Int32s
) -> None:
    text, nodes, forks, edges = tree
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
