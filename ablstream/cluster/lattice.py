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
_BEAM = 0.01  # a class this much less likely than all of them together leads nowhere
_LEAK = np.float32(1e-9)  # so that some class can always start


class Weights(NamedTuple):
    """Class 0 is the sentence's edge. Members are grouped by their row in a phrase table."""

    follows: Float32s  # [class, next class]
    precedes: Float32s  # the same, transposed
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
    chart = np.zeros((longest + 1, 3, len(weights.follows)), np.float32)
    _read(*weights, starts, kinds, spans, chart, np.ones(longest + 1), classes)
    return classes


@fast_kernel
def _read(
    follows: Float32s,
    precedes: Float32s,
    spelling: Float32s,
    first_member: Int32s,
    member_classes: Int32s,
    member_weights: Float64s,
    starts: Int64s,
    kinds: Int32s,
    spans: Int32s,
    chart: Float32s,
    scales: Float64s,
    classes: Int32s,
) -> None:
    """After j words, `chart[j]` holds for each class: it just ended, starts next, is under way."""
    size, longest = len(follows), spans.shape[1]
    for label in range(size):
        chart[0, 1, label] = follows[0, label]
    for sentence in range(len(starts) - 1):
        base = starts[sentence]
        length = starts[sentence + 1] - 1 - base
        for end in range(1, length + 1):
            kind = kinds[base + end - 1]
            ended, under_way = np.float32(1e-30), np.float32(0)
            for label in range(size):
                fresh, inside = chart[end - 1, 1, label], chart[end - 1, 2, label]
                done = fresh * spelling[kind, ALONE, label] + inside * spelling[kind, LAST, label]
                more = fresh * spelling[kind, FIRST, label] + inside * spelling[kind, MIDDLE, label]
                chart[end, 0, label], chart[end, 2, label] = done, more
                ended += done
                under_way += more
            factor = 1.0
            for start in range(end - 1, max(end - longest, 0) - 1, -1):
                row = spans[base + start, end - start - 1]
                if row >= 0:
                    for member in range(first_member[row], first_member[row + 1]):
                        label = member_classes[member]
                        recalled = chart[start, 1, label] * member_weights[member] * factor
                        done = np.float32(min(recalled, 1e20))
                        chart[end, 0, label] += done
                        ended += done
                factor = min(factor * scales[start], 1e100)
            scale = np.float32(1) / (ended + under_way)
            scales[end] = scale
            if end == length:
                break
            for label in range(size):
                chart[end, 1, label] = _LEAK
                chart[end, 2, label] *= scale
            floor = ended * np.float32(_BEAM)
            for last in range(size):
                if chart[end, 0, last] >= floor:
                    share = chart[end, 0, last] * scale
                    for label in range(size):
                        chart[end, 1, label] += share * follows[last, label]

        end, label = length, 0
        while end > 0:
            following, top = label, np.float32(-1)
            for last in range(size):
                if chart[end, 0, last] * precedes[following, last] > top:
                    label, top = last, chart[end, 0, last] * precedes[following, last]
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
            end = chosen
            classes[base + end] = label
