"""A suffix tree over words that grows in place. Fed reversed sentences, it is the prefix tree."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, Records, aligned_zeros
from ablstream.text.privacy import NO_VOICES
from ablstream.trees import tree_walks, ukkonen
from ablstream.trees.nodes import EDGE, FORK, NODE, ROOT, utterances_of

_LANES = 192
_BUCKETS = 1024  # of words, to tell which of them a sentence repeats
_SLOTS_A_NODE = 6  # at most: a block is three eighths full, after smaller ones as large together


class Branches(NamedTuple):
    """What follows some phrases: entries `offsets[i] : offsets[i + 1]` belong to phrase i."""

    offsets: Int64s
    words: Int32s
    nodes: Int32s  # of the phrase with that word added
    utterances: Int32s
    counts: Int64s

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
        self.make_room(int(lengths[sentences >= first_new].sum()))
        if len(heard) and not len(self.voices):
            self.voices = np.zeros((len(self.nodes), 2), np.int32)
        leaves = np.empty(lengths.max(initial=0), np.int32)
        risen = np.empty(2 * lengths.sum(), np.int32)
        self.fork_count, self.leaf_count, risen_count = ukkonen.insert(
            *self._arrays, self._spare, self.voices, self.fork_count, self.leaf_count,
            starts, sentences, weights, heard, first_new, least_risen,
            np.empty((3, _LANES), np.uint32), np.zeros(_BUCKETS, np.int32), leaves, risen,
        )  # fmt: skip
        return risen[:risen_count]

    def locate(self, phrases: Int32s) -> Int32s:
        """The node of each row of word numbers."""
        found = np.empty(len(phrases), np.int32)
        tree_walks.locate(*self._arrays, np.ascontiguousarray(phrases, np.int32), found)
        return found

    def utterances(self, found: Int32s) -> Int32s:
        """How many distinct sentences hold each phrase."""
        return utterances_of(self.nodes["support"][found])

    def fan_out(self, found: Int32s, length: int) -> Int32s:
        """How many different words follow each phrase. The sentence's end counts as one."""
        forks = np.maximum(found, ROOT)
        children = np.where(self.forks["depth"][forks] == length, self.forks["children"][forks], 1)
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
        words, nodes, supports = (np.empty(offsets[-1], np.int32) for _ in range(3))
        counts = np.empty(offsets[-1], np.int64)
        tree_walks.list_branches(
            *self._arrays, found, length, offsets, words, nodes, supports, counts
        )
        return Branches(offsets, words, nodes, utterances_of(supports), counts)

    @property
    def _arrays(self) -> tuple[Int32s, Records, Records, Records]:
        return self.text, self.nodes, self.forks, self.edges

    def is_crowded(self, new_words: int) -> bool:
        return len(self) + 2 * new_words > len(self.nodes)

    def make_room(self, new_words: int) -> None:
        """Reads may go on meanwhile: an array is replaced only once its successor is filled."""
        if self.is_crowded(new_words):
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
