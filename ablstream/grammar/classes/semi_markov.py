"""Cut sentences into phrases and give each a class, under a semi-Markov model.

A class follows another, and then either recalls one of its members or spells a new phrase word by
word. A forward pass sums over all readings, and a backward pass takes the likeliest step each time.
Only the first classes spell, so time is O(words x spelling classes x beam), however many there are.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ablstream.arrays import (
    Float32s,
    Float64s,
    Int32s,
    Int64s,
    fast_kernel,
    kernel,
)
from ablstream.brackets.vectors import above, add_up, full, load, store
from ablstream.grammar.classes.class_bigrams import ALONE, BLOCK, FIRST, LAST, MIDDLE, PLACES
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.text.phrase_table import ABSENT, Trie, extension
from ablstream.text.sentences import BOUNDARY, Sentences

_BEAM = np.float32(0.01)  # a class with less of the chance than this leads nowhere
_LEAK = np.float32(1e-9)  # so that some class can always start


class Weights(NamedTuple):
    """Class 0 is the sentence's edge. Members are grouped by their row in a phrase table."""

    follows: Float32s  # [class, next class]
    spelling: Float32s  # [word class, place, class that spells]
    word_classes: Int32s  # [word of the table]
    trie: Trie
    first_member: Int32s  # [row]
    member_classes: Int32s
    member_weights: Float64s  # its chance, over that of its words given their word classes
    ids: Int32s  # [class]

    def segment(self, longest: int, words: Int32s, sentences: Sentences) -> Segmentation:
        """`words` has each word's number in the table, or else minus its word class.

        `longest` is the number of words in the table's longest phrase.
        """
        size = len(sentences.text) + 1 if len(sentences) < 2 else int(sentences.lengths.max()) + 1
        spelling = self.spelling.shape[2]
        found = np.empty((3, len(sentences.text)), np.int32)
        offsets = np.empty(len(sentences) + 1, np.int64)
        chart = (
            *np.empty((3, size, spelling), np.float32),
            np.empty((size, spelling + longest + 1), np.int32),
            np.empty((size, spelling + longest + 1), np.float32),
            np.empty((size, longest + 1), np.int32),
        )
        # Plain tuples are far quicker to pass to a kernel than named ones.
        count = _segment(self[:], chart, words, sentences.text, offsets, found)
        return Segmentation(offsets, found[0, :count], found[1, :count], found[2, :count])


class _Chart(NamedTuple):
    """Each is indexed first by the number of words read."""

    ended: Float32s  # [, class that spells]: the chance that a phrase of it has just ended,
    upcoming: Float32s  # that one comes next,
    under_way: Float32s  # and that one goes on
    beams: Int32s  # [, entry]: the classes likely to have just ended; the last entry counts them
    shares: Float32s  # [, entry]: their chances; the last entry is what all were scaled by
    rows: Int32s  # [, length - 1]: the phrases of the table that end here; then the word's class


@fast_kernel
def _segment(
    model: Any, arrays: Any, words: Int32s, text: Int32s, offsets: Int64s, found: Int32s
) -> int:
    weights, chart = Weights(*model), _Chart(*arrays)
    chart.beams[0, 0], chart.beams[0, -1] = 0, 1
    chart.shares[0, 0], chart.shares[0, -1] = 1.0, 1.0
    for label in range(chart.ended.shape[1]):
        chart.upcoming[0, label] = weights.follows[0, label]
        chart.under_way[0, label] = 0.0
    offsets[0] = sentence = read = 0
    for position in range(len(text)):
        if text[position] != BOUNDARY:
            read += 1
            _look_up(weights, chart.rows, read, words[text[position]])
            _forward(weights, chart, read, text[position + 1] == BOUNDARY)
        else:
            offsets[sentence + 1] = _backward(weights, chart, read, found, offsets[sentence])
            sentence, read = sentence + 1, 0
    return offsets[sentence]


@kernel
def _look_up(weights: Weights, rows: Int32s, end: int, word: int) -> None:
    """Extend the phrases that ended one word earlier."""
    rows[end, -1] = weights.word_classes[word] if word > 0 else -word
    rows[end, 0] = word if word > 0 else ABSENT
    for length in range(1, min(rows.shape[1] - 1, end)):
        rows[end, length], shorter = ABSENT, rows[end - 1, length - 1]
        if shorter != ABSENT:
            rows[end, length] = extension(weights.trie, shorter, word)


@fast_kernel
def _forward(weights: Weights, chart: _Chart, end: int, is_last: bool) -> None:
    """Fill the chart for one more word."""
    beam, shares = chart.beams[end], chart.shares[end]
    size, done = chart.ended.shape[1], chart.ended[end]
    blocks, zero = size // BLOCK, full(BLOCK, np.float32(0))
    here, spelled = end * blocks, chart.rows[end, -1] * PLACES * blocks
    all_ended = all_going = zero
    for block in range(blocks):  # spell one more word, as the start of a phrase or not
        fresh = load(chart.upcoming, here - blocks + block, BLOCK)
        inside = load(chart.under_way, here - blocks + block, BLOCK)
        closing = fresh * load(weights.spelling, spelled + ALONE * blocks + block, BLOCK)
        closing += inside * load(weights.spelling, spelled + LAST * blocks + block, BLOCK)
        going = fresh * load(weights.spelling, spelled + FIRST * blocks + block, BLOCK)
        going += inside * load(weights.spelling, spelled + MIDDLE * blocks + block, BLOCK)
        store(chart.ended, here + block, closing)
        store(chart.under_way, here + block, going)
        all_ended, all_going = all_ended + closing, all_going + going
    ended = add_up(all_ended) + np.float32(1e-30)

    factor, recalled = 1.0, 0
    for length in range(min(chart.rows.shape[1] - 1, end)):
        row, start = chart.rows[end, length], end - 1 - length
        if row != ABSENT:
            for member in range(weights.first_member[row], weights.first_member[row + 1]):
                label, weight = weights.member_classes[member], weights.member_weights[member]
                chance = np.float32(
                    min(_next(weights, chart, start, label) * weight * factor, 1e20)
                )
                if label < size:
                    done[label] += chance
                elif size + recalled < len(beam) - 1:
                    beam[recalled], shares[recalled] = label, chance
                    recalled += 1
                ended += chance
        factor = min(factor * chart.shares[start, -1], 1e100)

    # An unlikely class may yet be the one that can end a sentence.
    floor, count = ended * (_BEAM * _BEAM if is_last else _BEAM), 0
    for entry in range(recalled):
        beam[count], shares[count] = beam[entry], shares[entry]
        count += shares[entry] > floor
    for block in range(blocks):
        likely = above(load(chart.ended, here + block, BLOCK), floor)
        while likely:
            label = np.uint64(block * BLOCK + trailing_zeros(likely))
            beam[np.uint64(count)], shares[np.uint64(count)] = label, done[label]
            count, likely = count + 1, likely & likely - np.uint64(1)
    scale = np.float32(1) / (ended + add_up(all_going))
    beam[-1], shares[-1] = count, scale
    if is_last:
        return
    for block in range(blocks):
        upcoming = zero
        for entry in range(count):
            upcoming += load(weights.follows[np.uint64(beam[entry])], block, BLOCK) * shares[entry]
        store(chart.upcoming, here + block, upcoming * scale + _LEAK)
        store(chart.under_way, here + block, load(chart.under_way, here + block, BLOCK) * scale)


@fast_kernel
def _backward(weights: Weights, chart: _Chart, end: int, found: Int32s, first: int) -> int:
    """Write the phrases into `found` from column `first` on. Returns the next free column."""
    column, label = first, 0
    while end > 0:
        successor, top = label, np.float32(0)
        count = chart.beams[end, -1]
        for entry in range(count if count else chart.ended.shape[1]):
            last = chart.beams[end, entry] if count else entry
            share = chart.shares[end, entry] if count else chart.ended[end, entry]
            if share * weights.follows[last, successor] > top:
                label, top = last, share * weights.follows[last, successor]
        start = _likeliest_start(weights, chart, end, label)
        # A member is of its own class, even where it stands in for another's.
        own, row = label, chart.rows[end, end - start - 1] if _fits(chart, start, end) else ABSENT
        if row != ABSENT:
            for member in range(weights.first_member[row], weights.first_member[row + 1]):
                own = weights.member_classes[member]
                if own == label:
                    break
        found[0, column], found[1, column], found[2, column] = start, end, weights.ids[own]
        column, end = column + 1, start
    for left in range(first, (first + column) // 2):
        right = first + column - 1 - left
        for part in range(3):
            found[part, left], found[part, right] = found[part, right], found[part, left]
    return column


@kernel
def _likeliest_start(weights: Weights, chart: _Chart, end: int, label: int) -> int:
    spells = label < chart.ended.shape[1]
    spelled, factor, best, chosen = 1.0, 1.0, 0.0, end - 1
    for start in range(end - 1, -1, -1):
        spelling, single = weights.spelling[chart.rows[start + 1, -1]], start == end - 1
        chance = spelled * spelling[ALONE if single else FIRST, label] if spells else 0.0
        row = chart.rows[end, end - start - 1] if _fits(chart, start, end) else ABSENT
        if row != ABSENT:
            for member in range(weights.first_member[row], weights.first_member[row + 1]):
                if weights.member_classes[member] == label:
                    chance += weights.member_weights[member]
        chance *= factor * float(_next(weights, chart, start, label)) if chance else 0.0
        if chance > best:
            best, chosen = chance, start
        # No longer phrase can do better than all of those that were under way together.
        spelled *= spelling[LAST if single else MIDDLE, label] if spells else 0.0
        longer = spelled * factor * chart.under_way[start, label] if spells else 0.0
        if longer <= best and not _fits(chart, start - 1, end):
            break
        factor = min(factor * chart.shares[start, -1], 1e100)
    return chosen


@kernel
def _fits(chart: _Chart, start: int, end: int) -> bool:
    """Whether the table has phrases of this length."""
    return end - start < chart.rows.shape[1]


@kernel
def _next(weights: Weights, chart: _Chart, read: int, label: int) -> np.float32:
    """The chance that the class starts after so many words."""
    if label < chart.ended.shape[1]:
        return chart.upcoming[read, label]
    total = np.float32(0)
    for entry in range(chart.beams[read, -1]):
        total += chart.shares[read, entry] * weights.follows[chart.beams[read, entry], label]
    return total * chart.shares[read, -1] + _LEAK
