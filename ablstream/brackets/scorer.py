"""Run the network over every span of a batch of sentences.

A layer's units are one vector. What a pair of classes or a length adds to a span's first layer
is computed once and then looked up.
"""

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, find_sorted, kernel
from ablstream.brackets.chart import Charts
from ablstream.brackets.network import (
    GAP_UNITS,
    HIDDEN_UNITS,
    LINK_WIDTH,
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
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import BOUNDARY

_INPUTS = WORD_UNITS + LINK_WIDTH  # at each position
_WINDOW_UNITS = WINDOW * GAP_UNITS  # what a position adds to each of the gaps that see it
_ROLE_UNITS = ROLES * SPAN_UNITS

# For each word of a sentence: its unit, its class, the first row of the pairs that begin with that
# class, and the rows of the phrases that end with it, by length.
_UNIT, _CLASS, _PAIRS_FROM, _PHRASE = range(4)

_Tables = tuple[Float32s, ...]
_Lexicon = tuple[Int32s, int, int, Int32s, Int32s]


class Scorer:
    """Threads may share one."""

    def __init__(self, statistics: Statistics, weights: Weights) -> None:
        table, step = statistics.phrases, np.float32(STEP)
        words = statistics.word_features * step @ weights.word[:-1] + weights.word[-1]
        pairs = statistics.pair_features.reshape(-1, PAIR_WIDTH) * step
        window = np.hstack(np.split(weights.gap[:-1], WINDOW))
        gap_tables = (words.clip(0), pairs, window, weights.gap[-1:], weights.roles)
        cuts = np.cumsum([PHRASE_WIDTH, PAIRS * PAIR_WIDTH, SIZE_WIDTH])
        phrase, pair, size, edges = np.split(weights.span[:-1], cuts)
        of_pair = pairs @ np.hstack(np.split(pair, PAIRS))
        of_size = size_features(np.arange(MAX_WORDS + 1).clip(1)) @ size + weights.span[-1]
        span_tables = (of_pair, of_size, phrase, edges, weights.hidden, weights.score)
        class_count, public = statistics.pair_features.shape[1], len(statistics.lexicon.words)
        self._tables = (
            statistics.mirrored,
            (statistics.classes, class_count, public, table.first_extension, table.last),
            np.pad(statistics.phrase_features, ((0, 1), (0, 0))) * step,  # with zeros for ABSENT
            tuple(map(aligned, gap_tables)),
            tuple(map(aligned, span_tables)),
        )

    def score(self, units: Int32s, lengths: Int64s) -> tuple[Charts, Float32s]:
        """The charts and each cell's score. `units` are sentences, each ended by the boundary."""
        charts = Charts(lengths)
        scores, places = np.empty(charts.size, np.float32), charts.longest + WINDOW + 1
        sentence = np.empty((_PHRASE + LONGEST_PHRASE, places), np.int32)
        work = np.empty((2, places * _WINDOW_UNITS), np.float32)
        _score(units, lengths, *self._tables, sentence, work, scores)
        return charts, scores


@kernel
def _score(
    units: Int32s,
    lengths: Int64s,
    mirrored: bool,
    lexicon: _Lexicon,
    phrases: Float32s,
    gap_tables: _Tables,
    span_tables: _Tables,
    sentence: Int32s,
    work: Float32s,
    scores: Float32s,
) -> None:
    """`start` and `end` count in the order scored, and cells are in the order written."""
    of_pair, of_size, phrase_weights, of_edge, hidden_weights, score_weights = span_tables
    joined, roles = work[0], work[1]
    first = first_cell = 0
    for length in lengths:
        _look_up(units[first : first + length], mirrored, lexicon, sentence)
        _describe_gaps(length, sentence, phrases, gap_tables, work)
        for start in range(length - 1):
            opening = load(roles, ROLES * start, SPAN_UNITS)
            if start == 0:
                opening += load(of_edge, 0, SPAN_UNITS)
            inside = full(SPAN_UNITS, np.float32(-np.inf))
            before, initial = sentence[_PAIRS_FROM, start], sentence[_PAIRS_FROM, start + 1]
            for end in range(start + 2, length + 1):
                final, after, size = sentence[_CLASS, end], sentence[_CLASS, end + 1], end - start
                inside = maximum(inside, load(roles, ROLES * (end - 1) + 2, SPAN_UNITS))
                total = opening + inside + load(roles, ROLES * end + 1, SPAN_UNITS)
                total += load(of_size, size, SPAN_UNITS)
                total += load(of_pair, PAIRS * (before + after), SPAN_UNITS)
                total += load(of_pair, PAIRS * (before + final) + 1, SPAN_UNITS)
                total += load(of_pair, PAIRS * (initial + after) + 2, SPAN_UNITS)
                total += load(of_pair, PAIRS * (initial + final) + 3, SPAN_UNITS)
                if end == length:
                    total += load(of_edge, 1, SPAN_UNITS)
                row = sentence[_PHRASE + size - 1, end] if size <= LONGEST_PHRASE else ABSENT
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
                left = length - end if mirrored else start
                cell = first_cell + left * (2 * length - left - 1) // 2 + end - start - 2
                scores[cell] = score + score_weights[HIDDEN_UNITS, 0]
        first, first_cell = first + length + 1, first_cell + length * (length - 1) // 2


@kernel
def _look_up(units: Int32s, mirrored: bool, lexicon: _Lexicon, sentence: Int32s) -> None:
    """Fill the columns of `sentence`: a boundary, the words in the order scored, a boundary."""
    classes, class_count, public, first_extension, last = lexicon
    length = len(units)
    for column in range(length + 2):
        at = length - column if mirrored else column - 1
        unit = units[at] if 0 <= at < length else BOUNDARY
        sentence[_UNIT, column], sentence[_CLASS, column] = unit, classes[unit]
        sentence[_PAIRS_FROM, column] = classes[unit] * class_count
        for size in range(LONGEST_PHRASE):
            sentence[_PHRASE + size, column] = ABSENT
    for start in range(length):
        row = units[start] if units[start] < public else ABSENT
        for at in range(start + 1, min(start + LONGEST_PHRASE, length)):
            if row != ABSENT:
                row = find_sorted(last, first_extension[row], first_extension[row + 1], units[at])
            if row == ABSENT:
                break
            sentence[_PHRASE + at - start, length - start if mirrored else at + 1] = row - public


@kernel
def _describe_gaps(
    length: int, sentence: Int32s, phrases: Float32s, tables: _Tables, work: Float32s
) -> None:
    """Leaves in `work[1]` what each gap of one sentence adds to a span in each role."""
    words, pairs, weights, bias, role_weights = tables
    seen, roles, nothing = work[0], work[1], full(_WINDOW_UNITS, np.float32(0))
    for place in range(REACH):
        store(seen, place, nothing)
        store(seen, REACH + length + 1 + place, nothing)
    # All inputs are fetched before any is used, so that their cache misses overlap.
    for place in range(length + 1):
        inputs, row = roles[place * _INPUTS :], sentence[_PHRASE + 1, place + 1]
        pair = sentence[_PAIRS_FROM, place] + sentence[_CLASS, place + 1]
        store(inputs, 0, load(words, sentence[_UNIT, place + 1], WORD_UNITS))
        for k in range(PHRASE_WIDTH):
            inputs[WORD_UNITS + k] = phrases[row, k]
        for k in range(PAIR_WIDTH):
            inputs[WORD_UNITS + PHRASE_WIDTH + k] = pairs[pair, k]
    for place in range(length + 1):
        added = nothing
        for k in range(_INPUTS):
            added += load(weights, k, _WINDOW_UNITS) * roles[np.uint64(place * _INPUTS + k)]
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
