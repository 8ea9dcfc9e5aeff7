"""Fit the tagger's CRF by AdaGrad, with averaged weights and dropout of features.

A general CRF library pays the square of the number of tags for each word, which is too slow to
refit for every answer.
"""

from math import ceil, sqrt
from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import (
    Float32s,
    Float64s,
    Int32s,
    Int64s,
    distinct,
    fast_kernel,
    kernel,
    tally,
)
from ablstream.grammar.intents.linear import rough_exp
from ablstream.grammar.slots.features import (
    BIAS,
    END,
    FIRST_OF_PART,
    INSIDE,
    INTENT,
    LANES,
    PREFIX,
    START,
    SUFFIX,
    TEMPLATES,
    UNKNOWN,
    WORD,
    Text,
    find_features,
)
from ablstream.grammar.slots.kernels import score_word
from ablstream.grammar.slots.tagger import Tagger, empty_table, feature_room
from ablstream.learn.slots import tuning

_LARGEST_SCORE = np.float32(30)
_DROPOUT = np.where(np.isin(TEMPLATES[:, 1], (BIAS, INTENT)), 0, tuning.DROPOUT).astype(np.float32)
_RATES = np.where(TEMPLATES[:, 1] == INTENT, tuning.INTENT_RATE, tuning.RATE).astype(np.float32)


class _Room(NamedTuple):
    scores: Float32s  # [word, part, label]
    chances: Float32s  # [word, part, label]
    opened: Float64s  # [word, label]: forward sums, against that of the paths with no open slot
    growth: Float64s  # [word]: by which it multiplies the latter
    behind: Float64s  # [label]: backward sums

    @classmethod
    def of(cls, longest: int, width: int) -> Self:
        scores, chances = np.zeros((2, longest, 3, width), np.float32)
        return cls(scores, chances, np.zeros((longest, width)), np.zeros(longest), np.zeros(width))


def features_of(text: Text) -> Int32s:
    """[position, template]; -1 at boundaries."""
    features = np.full((len(text.text), len(TEMPLATES)), -1, np.int32)
    _find_all_features(text, feature_room(_longest(text))[0], features)
    return features


def fit_crf(text: Text, wanted: Int32s, labels: int) -> tuple[Int32s, Float32s]:
    """The features that occur, and a row of weights for each. `wanted` is [position, part]."""
    features = _learnable(text)
    kept, is_seen = np.empty_like(features), np.zeros(features.max() + 2, bool)
    is_seen[features] = True
    seen = np.flatnonzero(is_seen[:-1]).astype(np.int32)
    rows, weights = empty_table(seen, labels)
    squares, mean = np.ones_like(weights), np.zeros_like(weights)
    room, random = _Room.of(_longest(text), weights.shape[1]), np.random.default_rng(0)
    for epoch in range(ceil(sqrt(tuning.ONE_EPOCH / len(features)))):
        draws = random.random(dtype=np.float32, out=kept.view(np.float32))
        np.bitwise_or(features, -(draws < _DROPOUT).view(np.int8), out=kept)
        order = random.permutation(len(text.starts) - 1)
        _epoch(order, text.starts, kept, wanted, labels, rows, weights, squares, _RATES, room)
        mean *= epoch / 2  # each epoch counts by its number. In place, as the tables are large
        mean += weights
        mean *= 2 / (epoch + 2)
    templates, weights = seen % len(TEMPLATES), mean[1:]
    weights *= 1 - _DROPOUT[templates, None]
    weights[(TEMPLATES[templates, :2] == (START, BIAS)).all(axis=1), 0] += tuning.BOLDNESS
    return seen, weights


def fit_crf_further(
    tagger: Tagger, text: Text, wanted: Int32s, first: int
) -> tuple[Int32s, Float32s]:
    """Go on from its weights, with the sentences from the `first` on. Returns what `fit_crf` does.

    The more of the earlier sentences hold a feature, the less it moves.
    """
    features, labels = _learnable(text), len(tagger.names)
    earlier, later = (each[each >= 0] for each in np.split(features, [text.starts[first]]))
    seen = distinct(np.append(tagger.features, later))
    rows, weights = empty_table(seen, labels)
    weights[rows[tagger.features]] = tagger.table[1][1:]
    squares = np.ones_like(weights)
    squares[1:] += tally(earlier, None, len(rows))[seen, None].astype(np.float32)
    room, order = _Room.of(_longest(text), weights.shape[1]), np.arange(first, len(text.intents))
    for _ in range(tuning.FURTHER_EPOCHS):
        kept = features.copy()
        _epoch(order, text.starts, kept, wanted, labels, rows, weights, squares, _RATES, room)
    return seen, weights[1:]


def doubts(text: Text, rows: Int32s, weights: Float32s, labels: int) -> Float32s:
    """For each position, the chance that its likeliest label is wrong."""
    found, room = np.zeros(len(text.text), np.float32), _Room.of(_longest(text), weights.shape[1])
    _doubts(text.starts, features_of(text), rows, weights, labels, room, found)
    return found


def _learnable(text: Text) -> Int32s:
    """In answers only private values are unknown, so a weight would take every new word for one."""
    features, spelled = features_of(text), np.isin(TEMPLATES[:, 1], (WORD, PREFIX, SUFFIX))
    unknown = UNKNOWN * len(TEMPLATES) + np.arange(len(TEMPLATES), dtype=np.int32)
    features[(features == unknown) & spelled] = -1
    return features


def _longest(text: Text) -> int:
    return int(np.diff(text.starts).max(initial=1))


@kernel
def _find_all_features(text: Text, attributes: Int32s, features: Int32s) -> None:
    for sentence in range(len(text.starts) - 1):
        find_features(text, sentence, attributes, features[text.starts[sentence] :])


@fast_kernel
def _find_chances(
    features: Int32s, rows: Int32s, weights: Float32s, labels: int, room: _Room
) -> None:
    """Forward-backward over one sentence: the chance that each word is each part of each label."""
    scores, chances, opened, growth, behind = room
    for at in range(len(features)):
        odds, total = scores[at], 1.0
        score_word(features[at], rows, weights, odds)
        for part in range(3):
            for label in range(odds.shape[1]):
                odds[part, label] = rough_exp(min(odds[part, label], _LARGEST_SCORE))
        for label in range(1, labels + 1):
            before = opened[at - 1, label] if at else 0.0
            opened[at, label] = (before + odds[START, label]) * odds[INSIDE, label]
            total += opened[at, label] * odds[END, label]
        growth[at] = total
        for label in range(1, labels + 1):
            opened[at, label] /= total
            behind[label] = 0
    closed = 1.0
    for at in range(len(features) - 1, -1, -1):
        odds, scale = scores[at], 1 / growth[at]
        total = closed * scale
        for label in range(1, labels + 1):
            ending = odds[END, label] * closed
            chances[at, END, label] = opened[at, label] * ending
            chances[at, INSIDE, label] = opened[at, label] * (ending + behind[label])
            behind[label] = odds[INSIDE, label] * (ending + behind[label]) * scale
            chances[at, START, label] = odds[START, label] * behind[label]
            total += odds[START, label] * behind[label]
        closed = total


@fast_kernel
def _epoch(
    order: Int64s,
    starts: Int64s,
    features: Int32s,
    wanted: Int32s,
    labels: int,
    rows: Int32s,
    weights: Float32s,
    squares: Float32s,
    rates: Float32s,
    room: _Room,
) -> None:
    """Spends `features`, as `score_word` does. One that is -1 is dropped."""
    vectors = weights.shape[1] // LANES
    for sentence in order:
        first, stop = starts[sentence], starts[sentence + 1] - 1
        _find_chances(features[first:stop], rows, weights, labels, room)
        for at in range(first, stop):
            for part in range(3):
                errors = room.chances[at - first, part]
                errors[wanted[at, part]] -= 1
                shared = size = np.float32(0)
                for label in range(1, labels + 1):
                    shared, size = shared + errors[label], size + abs(errors[label])
                errors[0] = shared
                if size < tuning.NEGLIGIBLE:
                    continue
                for template in range(FIRST_OF_PART[part], FIRST_OF_PART[part + 1]):
                    row = features[at, template] // vectors
                    if row:
                        own, squared, rate = weights[row], squares[row], rates[template]
                        for label in range(len(own)):
                            squared[label] += errors[label] * errors[label]
                            own[label] -= rate * errors[label] / np.sqrt(squared[label])


@kernel
def _doubts(
    starts: Int64s,
    features: Int32s,
    rows: Int32s,
    weights: Float32s,
    labels: int,
    room: _Room,
    found: Float32s,
) -> None:
    for sentence in range(len(starts) - 1):
        first, stop = starts[sentence], starts[sentence + 1] - 1
        _find_chances(features[first:stop], rows, weights, labels, room)
        for at in range(stop - first):
            inside = best = 0.0
            for label in range(1, labels + 1):
                inside += room.chances[at, INSIDE, label]
                best = max(best, room.chances[at, INSIDE, label])
            found[first + at] = max(min(inside, 1 - best), 0.0)
