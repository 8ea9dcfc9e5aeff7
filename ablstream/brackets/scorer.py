"""Run the network over every span of a batch of sentences.

A layer's units are one vector. What a pair of classes or a length adds to a span's first layer
is computed once and then looked up.
"""

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, kernel
from ablstream.brackets.chart import Charts
from ablstream.brackets.network import (
    GAP_UNITS,
    HIDDEN_UNITS,
    LONGEST_PHRASE,
    MAX_WORDS,
    PAIRS,
    REACH,
    ROLES,
    SIZE_WIDTH,
    SPAN_UNITS,
    WINDOW,
    WORD_UNITS,
    Weights,
    size_features,
)
from ablstream.brackets.statistics import PAIR_WIDTH, PHRASE_WIDTH, STEP, Statistics
from ablstream.brackets.vectors import add_up, aligned, full, load, maximum, store

_WINDOW_UNITS = WINDOW * GAP_UNITS  # what a position adds to each of the gaps that see it
_ROLE_UNITS = ROLES * SPAN_UNITS

_Tables = tuple[Float32s, ...]


class Scorer:
    """Threads may share one."""

    def __init__(self, statistics: Statistics, weights: Weights) -> None:
        self._statistics, step = statistics, np.float32(STEP)
        words = statistics.word_features * step @ weights.word[:-1] + weights.word[-1]
        pairs = statistics.pair_features.reshape(-1, PAIR_WIDTH) * step
        self._phrases = statistics.phrase_features * step
        window = np.hstack(np.split(weights.gap[:-1], WINDOW))
        gap_tables = (words.clip(0), pairs, window, weights.gap[-1:], weights.roles)
        cuts = np.cumsum([PHRASE_WIDTH, PAIRS * PAIR_WIDTH, SIZE_WIDTH])
        phrase, pair, size, edges = np.split(weights.span[:-1], cuts)
        of_pair = pairs @ np.hstack(np.split(pair, PAIRS))
        of_size = size_features(np.arange(MAX_WORDS + 1).clip(1)) @ size + weights.span[-1]
        span_tables = (of_pair, of_size, phrase, edges, weights.hidden, weights.score)
        self._gap_tables = tuple(map(aligned, gap_tables))
        self._span_tables = tuple(map(aligned, span_tables))

    def score(self, units: Int32s, lengths: Int64s) -> tuple[Charts, Float32s]:
        """The charts and each cell's score. `units` are sentences, each ended by the boundary."""
        statistics, charts = self._statistics, Charts(lengths)
        public = len(statistics.lexicon.words)
        rows = statistics.phrases.find_spans(units * (units < public), LONGEST_PHRASE)
        rows -= public
        scores = np.empty(charts.size, np.float32)
        _score(
            lengths,
            statistics.mirrored,
            units,
            statistics.classes[units],
            statistics.pair_features.shape[1],
            rows,
            self._phrases,
            self._gap_tables,
            self._span_tables,
            np.empty((2, (charts.longest + WINDOW + 1) * _WINDOW_UNITS), np.float32),
            scores,
        )
        return charts, scores


@kernel
def _score(
    lengths: Int64s,
    mirrored: bool,
    units: Int32s,
    classes: Int32s,
    class_count: int,
    rows: Int32s,
    phrases: Float32s,
    gap_tables: _Tables,
    span_tables: _Tables,
    work: Float32s,
    scores: Float32s,
) -> None:
    """Word k of a sentence, in the order scored, is at `origin + step * k`.

    A boundary stands on both sides of it: before the first sentence, that is the last of all.
    `rows[i, n - 1]` is the row in `phrases` of the n words from i, or negative.
    """
    of_pair, of_size, phrase_weights, of_edge, hidden_weights, score_weights = span_tables
    joined, roles = work[0], work[1]
    first, first_cell, step = 0, 0, -1 if mirrored else 1
    for length in lengths:
        origin = first + length - 1 if mirrored else first
        _describe_gaps(
            length, origin, step, units, classes, class_count, rows, phrases, gap_tables, work
        )
        for start in range(length - 1):
            opening, begins = load(roles, ROLES * start, SPAN_UNITS), origin + step * start
            if start == 0:
                opening += load(of_edge, 0, SPAN_UNITS)
            inside = full(SPAN_UNITS, np.float32(-np.inf))
            before, initial = classes[begins - step] * class_count, classes[begins] * class_count
            for end in range(start + 2, length + 1):
                ends, size = origin + step * (end - 1), end - start
                final, after = classes[ends], classes[ends + step]
                inside = maximum(inside, load(roles, ROLES * (end - 1) + 2, SPAN_UNITS))
                total = opening + inside + load(roles, ROLES * end + 1, SPAN_UNITS)
                total += load(of_size, size, SPAN_UNITS)
                total += load(of_pair, PAIRS * (before + after), SPAN_UNITS)
                total += load(of_pair, PAIRS * (before + final) + 1, SPAN_UNITS)
                total += load(of_pair, PAIRS * (initial + after) + 2, SPAN_UNITS)
                total += load(of_pair, PAIRS * (initial + final) + 3, SPAN_UNITS)
                if end == length:
                    total += load(of_edge, 1, SPAN_UNITS)
                row = rows[min(begins, ends), size - 1] if size <= LONGEST_PHRASE else -1
                if row >= 0:
                    for k in range(PHRASE_WIDTH):
                        total += load(phrase_weights, k, SPAN_UNITS) * phrases[row, k]
                store(joined, end, maximum(total, 0))
            for end in range(start + 2, length + 1):
                # Two sums, so that each waits less for its last step.
                even = load(hidden_weights, SPAN_UNITS, HIDDEN_UNITS)
                odd = full(HIDDEN_UNITS, np.float32(0))
                for k in range(0, SPAN_UNITS, 2):
                    at = end * SPAN_UNITS + k
                    even += load(hidden_weights, k, HIDDEN_UNITS) * joined[np.uint64(at)]
                    odd += load(hidden_weights, k + 1, HIDDEN_UNITS) * joined[np.uint64(at + 1)]
                score = add_up(maximum(even + odd, 0) * load(score_weights, 0, HIDDEN_UNITS))
                left = length - end if mirrored else start  # cells are in the order written
                cell = first_cell + left * (2 * length - left - 1) // 2 + end - start - 2
                scores[cell] = score + score_weights[HIDDEN_UNITS, 0]
        first, first_cell = first + length + 1, first_cell + length * (length - 1) // 2


@kernel
def _describe_gaps(
    length: int,
    origin: int,
    step: int,
    units: Int32s,
    classes: Int32s,
    class_count: int,
    rows: Int32s,
    phrases: Float32s,
    tables: _Tables,
    work: Float32s,
) -> None:
    """Leaves in `work[1]` what each gap of one sentence adds to a span in each role."""
    words, pairs, weights, bias, role_weights = tables
    seen, roles, nothing = work[0], work[1], full(_WINDOW_UNITS, np.float32(0))
    for place in range(REACH):
        store(seen, place, nothing)
        store(seen, REACH + length + 1 + place, nothing)
    for place in range(length + 1):
        at, added = origin + step * place, nothing
        unit, pair = units[at], classes[at - step] * class_count + classes[at]
        for k in range(WORD_UNITS):
            added += load(weights, k, _WINDOW_UNITS) * words[unit, k]
        row = rows[min(at, at - step), 1]
        if row >= 0:
            for k in range(PHRASE_WIDTH):
                added += load(weights, WORD_UNITS + k, _WINDOW_UNITS) * phrases[row, k]
        for k in range(PAIR_WIDTH):
            added += load(weights, WORD_UNITS + PHRASE_WIDTH + k, _WINDOW_UNITS) * pairs[pair, k]
        store(seen, REACH + place, added)
    for gap in range(length + 1):
        total = load(bias, 0, GAP_UNITS)
        for k in range(WINDOW):
            total += load(seen, (gap + k) * WINDOW + k, GAP_UNITS)
        store(seen, gap, maximum(total, 0))  # over what no later gap reads
    for gap in range(length + 1):
        role = load(role_weights, GAP_UNITS, _ROLE_UNITS)
        for k in range(GAP_UNITS):
            role += load(role_weights, k, _ROLE_UNITS) * seen[np.uint64(gap * GAP_UNITS + k)]
        store(roles, gap, role)
