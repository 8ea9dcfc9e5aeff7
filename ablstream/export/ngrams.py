"""A trigram model from sampled sentences, by Kneser-Ney smoothing on expected counts.

The sample may be larger than the stream that the grammar was learned from, and would then claim
more certainty than there is. So counts are scaled to the stream's size, and an n-gram with
expected count c is discounted by its chance of having occurred at all, 1 - exp(-c).
"""

from dataclasses import dataclass

import numpy as np

from ablstream.arrays import Bools, Float64s, Int64s
from ablstream.export.automaton import sum_by

START, END = 0, 1
ORDER = 3
DISCOUNT = 0.9


@dataclass
class Level:
    """The n-grams of one length, sorted. Each is an n-gram of the level below and a last word."""

    histories: Int64s
    words: Int64s
    probabilities: Float64s
    backoffs: Float64s


def estimate(words: Int64s, weights: Float64s, vocabulary: int, budget: int) -> list[Level]:
    """`words` holds sentences from START to END; each word counts as its weight.

    Every word number below `vocabulary` gets a probability. A level keeps about `budget` n-grams.
    """
    # For each position, the n-gram that ends there, or -1 if it would cross a sentence's start.
    ending = words
    shapes = [
        (np.zeros(vocabulary, np.int64), np.arange(vocabulary), np.zeros(vocabulary, np.int64))
    ]
    counts = [sum_by(words, weights, vocabulary)]
    opening = [np.zeros(vocabulary, np.bool_)]  # begins with START
    opening[0][START] = True
    for _ in range(1, ORDER):
        places = np.flatnonzero((ending[:-1] >= 0) & (words[1:] != START)) + 1
        keys, numbers = np.unique(
            ending[places - 1] * vocabulary + words[places], return_inverse=True
        )
        shorter = np.empty(len(keys), np.int64)
        shorter[numbers] = ending[places]
        shapes.append((keys // vocabulary, keys % vocabulary, shorter))
        counts.append(sum_by(numbers, weights[places], len(keys)))
        opening.append(opening[-1][keys // vocabulary])
        ending = np.full(len(words), -1)
        ending[places] = numbers

    # Below the top, an n-gram counts by the different words that come before it.
    smoothed = [
        np.where(
            opening[n],
            counts[n],
            sum_by(shapes[n + 1][2], _seen(counts[n + 1]), len(counts[n])),
        )
        for n in range(ORDER - 1)
    ] + [counts[-1]]

    unigrams = smoothed[0] + 0.5
    unigrams[START] = 0
    levels = [Level(*shapes[0][:2], unigrams / unigrams.sum(), np.ones(vocabulary))]
    kept = [np.ones(vocabulary, np.bool_)]
    for n in range(1, ORDER):
        histories, last_words, shorter = shapes[n]
        below = levels[-1]
        # An n-gram is kept only with its history and its ending, as loaders expect.
        least = np.sort(counts[n])[-budget - 1] if len(counts[n]) > budget else 0
        kept.append((counts[n] > least) & kept[-1][histories] & kept[-1][shorter])
        totals = sum_by(histories, smoothed[n], len(below.words))
        own = kept[-1] * (smoothed[n] - DISCOUNT * _seen(smoothed[n])) / totals[histories]
        below.backoffs = 1 - sum_by(histories, own, len(below.words))
        probabilities = own + below.backoffs[histories] * below.probabilities[shorter]
        levels.append(Level(histories, last_words, probabilities, np.ones(len(own))))
    return _without_dropped(levels, kept)


def _seen(counts: Float64s) -> Float64s:
    return -np.expm1(-counts)


def _without_dropped(levels: list[Level], kept: list[Bools]) -> list[Level]:
    renumbered = [np.zeros(1, np.int64), *(np.cumsum(mask) - 1 for mask in kept)]
    return [
        Level(
            numbers[level.histories[mask]],
            level.words[mask],
            level.probabilities[mask],
            level.backoffs[mask],
        )
        for level, mask, numbers in zip(levels, kept, renumbered, strict=False)
    ]
