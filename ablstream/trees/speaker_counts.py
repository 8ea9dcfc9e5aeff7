"""Who said each distinct sentence, and how often. Kept only once some speaker is known."""

import numpy as np

from ablstream.arrays import Hashes, Int32s, Int64s, Records, grown, kernel, wrapping_product
from ablstream.text.privacy import CROWD, NO_VOICES, PUBLIC_REPEATS, add_voice
from ablstream.text.speakers import KNOWN_VOICE, UNKNOWN

# A speaker counts this many times at most for one utterance, so that a flood sets no weight.
REPEATS_A_SPEAKER = 3

_ENTRY = np.dtype([("speaker", "u8"), ("weight", "i8"), ("last_seen", "i8"), ("sentence", "i4")])


class SpeakerCounts:
    """An entry is one speaker's repeats of one sentence. UNKNOWN counts as a speaker here."""

    def __init__(self) -> None:
        self.voices = NO_VOICES  # [sentence]; an utterance's voice is its number plus 1
        self._records = np.zeros(0, _ENTRY)
        self._count = 0
        self._words = 0  # that the store holds for them
        self._table = np.zeros(0, np.int32)

    @property
    def records(self) -> Records:
        return self._records[: self._count]

    @property
    def nbytes(self) -> int:
        return (_ENTRY.itemsize + 20) * self._count + 4 * self._words

    def add(
        self, sentences: Int32s, lengths: Int64s, speakers: Hashes, weights: Int64s, times: Int64s
    ) -> Int64s:
        """Returns the part of each weight that counts. `sentences` become their entry numbers."""
        needed = self._count + len(sentences)
        self._records = grown(self._records, needed)
        self.voices = grown(self.voices, int(sentences.max(initial=0)) + 1)
        if 2 * needed > len(self._table):
            self._table = np.full(1 << (2 * needed).bit_length(), -1, np.int32)
            _rehash(self._table, self._records, self._count)
        gains = np.array(weights, np.int64)
        self._count, words = _add(
            self._table, self._records, self._count, self.voices,
            sentences, lengths, speakers, times, gains,
        )  # fmt: skip
        self._words += words
        return gains

    def unknown_repeats(self, sentences: int) -> Int64s:
        """For each sentence, how often it came without a speaker."""
        unknown = self.records[self.records["speaker"] == UNKNOWN]
        repeats = np.zeros(sentences, np.int64)
        repeats[unknown["sentence"]] = unknown["weight"]
        return repeats


@kernel
def _slot_of(table: Int32s, records: Records, sentence: int, speaker: np.uint64) -> int:
    mask = len(table) - 1
    slot = (wrapping_product(int(np.int64(speaker)) + sentence, 0x1E3779B97F4A7C15) >> 31) & mask
    while table[slot] >= 0:
        entry = records[table[slot]]
        if entry.sentence == sentence and entry.speaker == speaker:
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def _rehash(table: Int32s, records: Records, count: int) -> None:
    for number in range(count):
        table[_slot_of(table, records, records[number].sentence, records[number].speaker)] = number


@kernel
def _add(
    table: Int32s,
    records: Records,
    count: int,
    voices: Int32s,
    sentences: Int32s,
    lengths: Int64s,
    speakers: Hashes,
    times: Int64s,
    gains: Int64s,
) -> tuple[int, int]:
    """Cuts `gains` down to what counts. Returns the number of entries, and the new ones' words."""
    words = 0
    for index in range(len(sentences)):
        sentence, speaker = sentences[index], speakers[index]
        slot = _slot_of(table, records, sentence, speaker)
        if table[slot] < 0:
            table[slot] = count
            records[count].sentence, records[count].speaker = sentence, speaker
            count += 1
            words += lengths[index]
        sentences[index] = table[slot]
        entry = records[table[slot]]
        before = entry.weight
        entry.weight += gains[index]
        entry.last_seen = times[index]
        if speaker != UNKNOWN:
            gains[index] = min(entry.weight, REPEATS_A_SPEAKER) - min(before, REPEATS_A_SPEAKER)
            voice = int(np.int64(speaker)) & (KNOWN_VOICE - 1) | KNOWN_VOICE
        else:
            voice = CROWD if entry.weight >= PUBLIC_REPEATS else sentence + 1
        add_voice(voices, sentence, voice)
    return count, words
