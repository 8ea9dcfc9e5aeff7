"""The distinct sentences that are retained, with their weights and when each was last seen."""

from math import inf

import numpy as np

from ablstream.arrays import Hashes, Int32s, Int64s, Records, grouped, grown, kernel, tally
from ablstream.text.sentence_hash import hash_unsigned
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.trees.history import History
from ablstream.trees.prefetch import prefetch
from ablstream.trees.speaker_counts import SpeakerCounts
from ablstream.trees.vocabulary import Vocabulary

NEWEST = 16_000  # utterances whose order is kept, for trends
_NEWEST_WORDS = 16 * NEWEST
_BYTES_A_SENTENCE = 48


class Corpus:
    """Append-only text, forwards and with each sentence reversed, for the two trees to index.

    The arrays have spare room at their ends. Hashes depend on the words alone, so they agree
    between processes.
    """

    def __init__(self, reserve_bytes: int = 0) -> None:
        self.vocabulary = Vocabulary()
        self.by_speaker: SpeakerCounts | None = None
        room = reserve_bytes // _BYTES_A_SENTENCE + 1  # of words too, with their share of the trees
        self.forwards, self.backwards = np.zeros((2, room), np.int32)
        self.starts = np.zeros(room, np.int64)
        self.weights = np.zeros(room, np.int64)  # the repeats that count: see `SpeakerCounts`
        self.last_seen = np.zeros(room, np.int64)
        self.hashes = np.zeros(room, np.uint64)
        self.distinct = 0
        self.retained = 0  # all repeats included
        self._clock = 0
        self._newest = np.zeros(0, np.int32)
        self._table = np.zeros(0, np.int32)

    @property
    def nbytes(self) -> int:
        own = 8 * int(self.starts[self.distinct]) + _BYTES_A_SENTENCE * self.distinct
        return own + self.vocabulary.nbytes + (self.by_speaker.nbytes if self.by_speaker else 0)

    def add(self, batch: Sentences) -> tuple[Int32s, Int64s]:
        """Returns the distinct sentences of `batch`, by number, and the weight that each gained."""
        numbers = self.vocabulary.learn(batch.words)
        self.make_room(batch)
        found, words = np.empty(len(batch), np.int32), self.vocabulary.hashes[numbers]
        digests = hash_unsigned(words.take(batch.text), batch.starts[:-1], batch.lengths)
        self.distinct = _merge(
            numbers.take(batch.text), batch.starts, digests, self._table,
            self.forwards, self.backwards, self.starts, self.hashes, self.distinct, found,
        )  # fmt: skip
        gains = np.array(batch.weights, np.int64)
        times = self._clock + 1 + np.arange(len(batch))
        entries = found.copy()
        if self.by_speaker:
            gains = self.by_speaker.add(entries, batch.lengths, batch.all_speakers, gains, times)
        self._note(entries[gains > 0], batch.weights[gains > 0])
        uses = tally(batch.text, gains.repeat(batch.lengths + 1), len(numbers))
        self.vocabulary.count(batch.words, numbers, uses)
        touched = grouped(found)[0]
        before = self.weights[touched]
        np.add.at(self.weights, found, gains)
        self.last_seen[found] = times
        self._clock += len(batch)
        self.retained += int(batch.weights.sum())
        return touched, self.weights[touched] - before

    def start_speakers(self) -> SpeakerCounts:
        """From now on, keep who says what. Nobody known said the sentences so far."""
        self.by_speaker, count = SpeakerCounts(), self.distinct
        numbers, unknown = np.arange(count, dtype=np.int32), np.zeros(count, np.uint64)
        lengths = np.diff(self.starts[: count + 1]) - 1
        self.by_speaker.add(numbers, lengths, unknown, self.weights[:count], self.last_seen[:count])
        return self.by_speaker

    def freeze(self) -> Sentences:
        """Every distinct sentence, in order of first arrival. Later additions do not affect it."""
        text = self.forwards[: self.starts[self.distinct]]
        return Sentences(self.vocabulary.words.copy(), text, self.weights[: self.distinct].copy())

    def told_in(self, entries: Records) -> tuple[Records, Hashes | None]:
        """Their sentences and speakers. An entry is one of `by_speaker`, or else a sentence."""
        if not self.by_speaker:
            return entries, None
        records = self.by_speaker.records
        return records["sentence"][entries], records["speaker"][entries]

    def newest(self, words: float = inf) -> Int32s:
        """The entries of the last utterances that counted, in order."""
        entries = self._newest[::-1]
        said, _ = self.told_in(entries)
        ends = np.cumsum(self.starts[said + 1] - self.starts[said])
        return entries[ends <= min(words, _NEWEST_WORDS)][::-1]

    def _note(self, entries: Int32s, weights: Int64s) -> None:
        if len(summed := np.flatnonzero(weights > 1)):  # the order of arrival is lost up to there
            self._newest, entries = self._newest[:0], entries[summed[-1] + 1 :]
        self._newest = np.concatenate([self._newest, entries])[-NEWEST:]

    def history(self, newest_words: float = inf) -> History:
        """All that is needed to build this corpus again. Later additions do not affect it."""
        sentences, newest = self.freeze(), self.newest(newest_words)
        weights, seen = sentences.weights, self.last_seen[: self.distinct]
        if self.by_speaker:
            records = self.by_speaker.records
            weights, seen = records["weight"], records["last_seen"]
        weights, order = weights - np.bincount(newest, minlength=len(weights)), np.argsort(seen)
        order = order[weights[order] > 0]
        said, speakers = self.told_in(np.concatenate([order, newest]))
        return History(sentences, said, np.append(weights[order], np.ones_like(newest)), speakers)

    def reverse_recency(self, told: History) -> None:
        """For a corpus that was filled from that history, newest first."""
        _, said, weights, speakers = told.keep(slice(None, -NEWEST - 1, -1))
        pairs = np.column_stack([said.astype(np.uint64), *([] if speakers is None else [speakers])])
        _, firsts, found = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        entries = firsts.argsort().argsort().astype(np.int32)[found.ravel()]  # by first coming
        self._newest = self._newest[:0]
        self._note(entries[::-1], weights[::-1])
        self.last_seen[: self.distinct] = self._clock + 1 - self.last_seen[: self.distinct]
        if self.by_speaker:
            records = self.by_speaker.records
            records["last_seen"] = self._clock + 1 - records["last_seen"]

    def sentence_at(self, positions: Int32s) -> Int64s:
        return np.searchsorted(self.starts[: self.distinct], positions, side="right") - 1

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
    digests: Hashes,
    table: Int32s,
    forwards: Int32s,
    backwards: Int32s,
    starts: Int64s,
    hashes: Hashes,
    distinct: int,
    found: Int32s,
) -> int:
    """Append the new sentences, and give each its number in `found`. Returns how many there are."""
    mask = len(table) - 1
    for index in range(len(found)):
        prefetch(table, np.int64(digests[min(index + 8, len(found) - 1)]) & mask)
        begin, digest = batch_starts[index], digests[index]
        length = batch_starts[index + 1] - begin - 1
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
        found[index] = table[slot]
    return distinct
