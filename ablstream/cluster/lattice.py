"""Cut sentences into phrases and give each a class, under a semi-Markov model.

A class follows another, and then either recalls one of its members or spells a new phrase word by
word. One forward pass sums over all readings; the way back samples one, or takes the likeliest
step each time. Time is O(words x classes x beam).
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, fast_kernel

ALONE, FIRST, MIDDLE, LAST = range(4)  # a word's place in a spelled phrase
NO_PHRASE = -1
_BEAM = 0.004  # a class this much less likely than the best one leads nowhere


class Weights(NamedTuple):
    """Class 0 is the sentence's edge. Members are grouped by their row in a phrase table."""

    follows: Float32s  # [class, next class]
    spelling: Float32s  # [kind of word, place, class]
    first_member: Int32s  # [row]
    member_classes: Int32s
    member_weights: Float32s  # [member, 0], or [member, 1] with one of its uses left out


def read(
    weights: Weights,
    starts: Int64s,
    kinds: Int32s,
    spans: Int32s,
    odds: Float32s | None = None,
    held: Int32s | None = None,
    draws: Float32s | None = None,
) -> Int32s:
    """For each position, the class of the phrase that starts there, or NO_PHRASE.

    `kinds` and `spans` describe each position of the text. `odds` favour joining a word to the one
    before. `held` is the member that each position has already been counted for. With `draws`,
    uniform numbers for each position, the reading is sampled.
    """
    size = len(kinds)
    longest = int(np.diff(starts).max(initial=0))
    classes = np.full(size, NO_PHRASE, np.int32)
    _read(
        weights.follows,
        np.ascontiguousarray(weights.follows.T),
        *weights[1:],
        starts,
        kinds,
        spans,
        np.ones(size, np.float32) if odds is None else odds,
        np.full(size, -1, np.int32) if held is None else held,
        np.zeros(0, np.float32) if draws is None else draws,
        np.zeros((longest + 1, 3, len(weights.follows)), np.float32),
        np.zeros((2, longest + 1 + len(weights.follows)), np.float32),
        classes,
    )
    return classes


@fast_kernel
def _choose(chances: Float32s, count: int, draws: Float32s, draw: int) -> int:
    total, best = np.float32(0), 0
    if not len(draws):
        for option in range(count):
            if chances[option] > total:
                total, best = chances[option], option
        return best
    for option in range(count):
        total += chances[option]
    total *= draws[draw]
    for option in range(count):
        if chances[option] > 0:
            best = option
            total -= chances[option]
            if total < 0:
                break
    return best


@fast_kernel
def _read(
    follows: Float32s,
    precedes: Float32s,
    spelling: Float32s,
    first_member: Int32s,
    member_classes: Int32s,
    member_weights: Float32s,
    starts: Int64s,
    kinds: Int32s,
    spans: Int32s,
    odds: Float32s,
    held: Int32s,
    draws: Float32s,
    chart: Float32s,
    scratch: Float32s,
    classes: Int32s,
) -> None:
    """After j words, `chart[j]` holds for each class: it just ended, starts next, is under way."""
    size = len(follows)
    scales, chances = scratch[0], scratch[1]
    for sentence in range(len(starts) - 1):
        base = starts[sentence]
        length = starts[sentence + 1] - 1 - base
        for label in range(size):
            chart[0, 1, label] = follows[0, label]
        for end in range(1, length + 1):
            kind, join = kinds[base + end - 1], odds[base + end - 1]
            for label in range(size):
                fresh, inside = chart[end - 1, 1, label], chart[end - 1, 2, label] * join
                chart[end, 0, label] = (
                    fresh * spelling[kind, ALONE, label] + inside * spelling[kind, LAST, label]
                )
                chart[end, 2, label] = (
                    fresh * spelling[kind, FIRST, label] + inside * spelling[kind, MIDDLE, label]
                )
            factor = 1.0
            for start in range(end - 1, max(end - spans.shape[1], 0) - 1, -1):
                row = spans[base + start, end - start - 1]
                if row >= 0:
                    for member in range(first_member[row], first_member[row + 1]):
                        label = member_classes[member]
                        weight = member_weights[member, int(member == held[base + start])]
                        chart[end, 0, label] += min(chart[start, 1, label] * weight * factor, 1e30)
                factor = min(factor * scales[start] * odds[base + start], 1e30)
            ended, under_way = np.float32(1e-30), np.float32(0)
            for label in range(size):
                ended += chart[end, 0, label]
                under_way += chart[end, 2, label]
            scale = scales[end] = np.float32(1) / (ended + under_way)
            for label in range(size):
                chart[end, 1, label] = 0
                chart[end, 2, label] *= scale
            floor = ended * np.float32(_BEAM)
            for last in range(size if end < length else 0):
                if chart[end, 0, last] >= floor:
                    share = chart[end, 0, last] * scale
                    for label in range(size):
                        chart[end, 1, label] += share * follows[last, label]

        end, label = length, 0
        while end > 0:
            for last in range(size):
                chances[last] = chart[end, 0, last] * precedes[label, last]
            label = _choose(chances, size, draws, 2 * (base + end))
            # The chance of each length: spelled, or recalled.
            spelled, factor, count = 1.0, 1.0, 0
            for start in range(end - 1, -1, -1):
                kind, single = kinds[base + start], start == end - 1
                chance = spelled * spelling[kind, ALONE if single else FIRST, label]
                row = spans[base + start, count] if count < spans.shape[1] else -1
                if row >= 0:
                    for member in range(first_member[row], first_member[row + 1]):
                        if member_classes[member] == label:
                            chance += member_weights[member, int(member == held[base + start])]
                chances[count] = min(chance * factor * chart[start, 1, label], 1e30)
                count += 1
                spelled *= spelling[kind, LAST if single else MIDDLE, label]
                factor = min(factor * scales[start] * odds[base + start], 1e200)
                rest = spelled * factor * chart[start, 2, label] / scales[start]
                if count >= spans.shape[1] and rest < 1e-4 * chart[end, 0, label]:
                    break
            end -= 1 + _choose(chances, count, draws, 2 * (base + end) + 1)
            classes[base + end] = label
