"""The distinct sentences that are retained, with their weights and when each was last seen."""

from hashlib import blake2b
from itertools import islice

import numpy as np

from ablstream.arrays import Hashes, Int32s, Int64s, grown, kernel
from ablstream.text.sentences import BOUNDARY, Sentences, numbering

_BYTES_A_WORD = 200  # a str, an int, a dict entry, a list entry and a hash
_BYTES_A_SENTENCE = 48


class Corpus:
    """Append-only text, forwards and with each sentence reversed, for the two trees to index.

    The arrays have spare room at their ends. Hashes depend on the words alone, so they agree
    between processes.
    """

    def __init__(self) -> None:
        self.numbers = numbering()
        self.words = [""]
        self.forwards = np.zeros(1, np.int32)
        self.backwards = np.zeros(1, np.int32)
        self.starts = np.zeros(1, np.int64)
        self.weights = np.zeros(0, np.int64)
        self.last_seen = np.zeros(0, np.int64)
        self.hashes = np.zeros(0, np.uint64)
        self.distinct = 0
        self.retained = 0  # repeats included
        self._clock = 0
        self._spelling_bytes = 0
        self._word_hashes = np.zeros(1, np.uint64)
        self._table = np.zeros(0, np.int32)

    @property
    def nbytes(self) -> int:
        vocabulary = _BYTES_A_WORD * len(self.words) + self._spelling_bytes
        return 8 * int(self.starts[self.distinct]) + _BYTES_A_SENTENCE * self.distinct + vocabulary

    def add(self, batch: Sentences) -> tuple[Int32s, Int64s]:
        """Returns the distinct sentences of `batch`, by number, and the weight that each gained."""
        text = self._learn_words(batch.words)[batch.text]
        self.make_room(batch)
        touched, before = np.empty(len(batch), np.int32), np.empty(len(batch), np.int64)
        self.distinct, touched_count = _merge(
            text, batch.starts, np.array(batch.weights, np.int64), self._word_hashes, self._table,
            self.forwards, self.backwards, self.starts, self.weights, self.last_seen, self.hashes,
            self.distinct, self._clock, touched, before,
        )  # fmt: skip
        self._clock += len(batch)
        self.retained += int(batch.weights.sum())
        touched = touched[:touched_count]
        return touched, self.weights[touched] - before[:touched_count]

    def freeze(self) -> Sentences:
        """Every distinct sentence, in order of first arrival. Later additions do not affect it."""
        text = self.forwards[: self.starts[self.distinct]]
        return Sentences(self.words.copy(), text, self.weights[: self.distinct].copy())

    def oldest_first(self) -> Int64s:
        """The sentences' numbers, by when each was last seen."""
        return np.argsort(self.last_seen[: self.distinct])

    def reverse_recency(self) -> None:
        """For a corpus that was filled newest first."""
        self.last_seen[: self.distinct] = self._clock + 1 - self.last_seen[: self.distinct]

    def sentence_at(self, positions: Int32s) -> Int64s:
        return np.searchsorted(self.starts[: self.distinct], positions, side="right") - 1

    def _learn_words(self, words: list[str]) -> Int32s:
        numbers = np.fromiter(map(self.numbers.__getitem__, words), np.int32, len(words))
        known = len(self.words)
        new = list(islice(reversed(self.numbers), len(self.numbers) - known))[::-1]
        if new:
            self.words += new
            self._spelling_bytes += sum(len(w) * (1 if w.isascii() else 4) for w in new)
            digests = b"".join([blake2b(word.encode(), digest_size=8).digest() for word in new])
            self._word_hashes = grown(self._word_hashes, len(self.words))
            self._word_hashes[known : len(self.words)] = np.frombuffer(digests, "<u8")
        return numbers

    def make_room(self, batch: Sentences) -> None:
        words = int(self.starts[self.distinct]) + len(batch.text)
        sentences = self.distinct + len(batch)
        self.forwards, self.backwards = grown(self.forwards, words), grown(self.backwards, words)
        self.starts = grown(self.starts, sentences + 1)
        self.weights = grown(self.weights, sentences)
        self.last_seen = grown(self.last_seen, sentences)
        self.hashes = grown(self.hashes, sentences)
        if 2 * sentences > len(self._table):
            self._table = np.full(1 << (2 * sentences).bit_length(), -1, np.int32)
            _rehash(self._table, self.hashes, self.distinct)


@kernel
def _rehash(table: Int32s, hashes: Hashes, distinct: int) -> None:
    mask = len(table) - 1
    for sentence in range(distinct):
        slot = np.int64(hashes[sentence]) & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = sentence


@kernel
def _merge(
    batch_text: Int32s,
    batch_starts: Int64s,
    batch_weights: Int64s,
    word_hashes: Hashes,
    table: Int32s,
    forwards: Int32s,
    backwards: Int32s,
    starts: Int64s,
    weights: Int64s,
    last_seen: Int64s,
    hashes: Hashes,
    distinct: int,
    clock: int,
    touched: Int32s,
    before: Int64s,
) -> tuple[int, int]:
    """Append new sentences and weigh all. Each goes once to `touched`, with its old weight."""
    mask = len(table) - 1
    touched_count = 0
    for index in range(len(batch_weights)):
        begin = batch_starts[index]
        length = batch_starts[index + 1] - begin - 1
        digest = np.uint64(length)
        for offset in range(length):
            digest ^= word_hashes[batch_text[begin + offset]]
            digest *= np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(29)

        slot = np.int64(digest) & mask
        while table[slot] >= 0:
            if hashes[table[slot]] == digest:
                start, same = starts[table[slot]], 0
                while same <= length and forwards[start + same] == batch_text[begin + same]:
                    same += 1
                if same > length:
                    break
            slot = (slot + 1) & mask
        if table[slot] < 0:
            start = starts[distinct]
            for offset in range(length):
                forwards[start + offset] = batch_text[begin + offset]
                backwards[start + length - 1 - offset] = batch_text[begin + offset]
            forwards[start + length] = backwards[start + length] = BOUNDARY
            table[slot], hashes[distinct] = distinct, digest
            distinct += 1
            starts[distinct] = start + length + 1

        sentence = table[slot]
        if last_seen[sentence] <= clock:
            touched[touched_count], before[touched_count] = sentence, weights[sentence]
            touched_count += 1
        weights[sentence] += batch_weights[index]
        last_seen[sentence] = clock + index + 1
    return distinct, touched_count
