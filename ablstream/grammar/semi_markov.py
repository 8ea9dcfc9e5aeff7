"""Cut sentences into phrases and give each a class, under a semi-Markov model.

A class follows another, and then either recalls one of its members or spells a new phrase word by
word. One forward pass sums over all readings, and the way back takes the likeliest step each time.
Time is O(words x classes x beam).
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, fast_kernel

ALONE, FIRST, MIDDLE, LAST = range(4)  # a word's place in a spelled phrase
NO_PHRASE = -1
BLOCK = 32  # classes are padded to a multiple of this, and scanned so many at a time
_BEAM = np.float32(0.01)  # a class with less of the chance than this leads nowhere
_LEAK = np.float32(1e-9)  # so that some class can always start


class Weights(NamedTuple):
    """Class 0 is the sentence's edge. Members are grouped by their row in a phrase table."""

    follows: Float32s  # [class, next class]
    spelling: Float32s  # [kind of word, place, class]
    first_member: Int32s  # [row]
    member_classes: Int32s
    member_weights: Float64s  # the chance of the member, over that of its words given their kinds


def read(weights: Weights, starts: Int64s, kinds: Int32s, spans: Int32s) -> Int32s:
    """For each position of a text, the class of the phrase that starts there, or NO_PHRASE.

    `kinds` holds the kind of each word, and `spans` the rows of the phrases that start with it.
    """
    longest = int(np.diff(starts).max(initial=0))
    classes = np.full(len(kinds), NO_PHRASE, np.int32)
    size = len(weights.follows)
    chart = np.zeros((longest + 1, 3, size), np.float32)
    beams = np.zeros((longest + 1, size + 1), np.int32)
    _read(*weights, starts, kinds, spans, chart, beams, np.ones(longest + 1), classes)
    return classes


@fast_kernel
def _read(
    follows: Float32s,
    spelling: Float32s,
    first_member: Int32s,
    member_classes: Int32s,
    member_weights: Float64s,
    starts: Int64s,
    kinds: Int32s,
    spans: Int32s,
    chart: Float32s,
    beams: Int32s,
    scales: Float64s,
    classes: Int32s,
) -> None:
    """After j words, `chart[j]` holds for each class: it just ended, starts next, is under way.

    `beams[j]` lists the classes likely to have just ended, and its last entry counts them.
    """
    size, longest = len(follows), spans.shape[1]
    for label in range(size):
        chart[0, 1, label] = follows[0, label]
    for sentence in range(len(starts) - 1):
        base = starts[sentence]
        length = starts[sentence + 1] - 1 - base
        for end in range(1, length + 1):
            chances, beam = spelling[kinds[base + end - 1]], beams[end]
            fresh, inside = chart[end - 1, 1], chart[end - 1, 2]
            done, upcoming, going = chart[end, 0], chart[end, 1], chart[end, 2]
            ended = _extend(fresh, chances[ALONE], inside, chances[LAST], done)
            under_way = _extend(fresh, chances[FIRST], inside, chances[MIDDLE], going)
            factor = 1.0
            for start in range(end - 1, max(end - longest, 0) - 1, -1):
                row = spans[base + start, end - start - 1]
                if row >= 0:
                    for member in range(first_member[row], first_member[row + 1]):
                        label = member_classes[member]
                        recalled = chart[start, 1, label] * member_weights[member] * factor
                        done[label] += np.float32(min(recalled, 1e20))
                        ended += np.float32(min(recalled, 1e20))
                factor = min(factor * scales[start], 1e100)
            scale = np.float32(1) / (ended + under_way)
            scales[end] = scale
            for label in range(size):
                upcoming[label] = _LEAK
                going[label] *= scale
            floor, count = ended * _BEAM if end < length else np.float32(0), 0
            for block in range(0, size, BLOCK):
                total, part = np.float32(0), done[block : block + BLOCK]
                for offset in range(BLOCK):
                    total += part[offset]
                for label in range(block, block + BLOCK if total >= floor else block):
                    beam[count] = label
                    count += done[label] >= floor
            beam[size] = count
            for index in range(count if end < length else 0):
                share, following = done[beam[index]] * scale, follows[beam[index]]
                for label in range(size):
                    upcoming[label] += share * following[label]

        end, label = length, 0
        while end > 0:
            successor, top, count = label, np.float32(0), beams[end, size]
            for index in range(count if count else size):
                last = beams[end, index] if count else index
                if chart[end, 0, last] * follows[last, successor] > top:
                    label, top = last, chart[end, 0, last] * follows[last, successor]
            spelled, factor, best, chosen = 1.0, 1.0, 0.0, end - 1
            for start in range(end - 1, -1, -1):
                kind, single = kinds[base + start], start == end - 1
                chance = spelled * spelling[kind, ALONE if single else FIRST, label]
                row = spans[base + start, end - start - 1] if end - start <= longest else -1
                if row >= 0:
                    for member in range(first_member[row], first_member[row + 1]):
                        if member_classes[member] == label:
                            chance += member_weights[member]
                chance *= factor * chart[start, 1, label]
                if chance > best:
                    best, chosen = chance, start
                spelled *= spelling[kind, LAST if single else MIDDLE, label]
                if 2 * best > chart[end, 0, label]:
                    break
                if end - start >= longest and spelled * factor * chart[start, 2, label] < best:
                    break
                factor = min(factor * scales[start], 1e100)
            # A member is of its own class, even where it stands in for another's.
            row = spans[base + chosen, end - chosen - 1] if end - chosen <= longest else -1
            end, own = chosen, label
            if row >= 0:
                for member in range(first_member[row], first_member[row + 1]):
                    own = member_classes[member]
                    if own == label:
                        break
            classes[base + end] = own


@fast_kernel
def _extend(
    fresh: Float32s, starting: Float32s, inside: Float32s, continuing: Float32s, result: Float32s
) -> np.float32:
    """Spell one more word in each class, as the start of a phrase or not. Returns the sum."""
    total = np.float32(1e-30)
    for label in range(len(result)):
        chance = fresh[label] * starting[label] + inside[label] * continuing[label]
        result[label] = chance
        total += chance
    return total
