"""Run the network over every span of a batch of sentences.

A layer's units are one vector. What a word, a pair of classes or a length adds to a first layer
is computed once and then looked up.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ablstream.arrays import Float32s, Int32s, Int64s, aligned, kernel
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
from ablstream.brackets.statistics import PAIR_WIDTH, PHRASE_WIDTH, STEP, Statistics, Steps
from ablstream.brackets.vectors import above, add_up, full, load, maximum, store
from ablstream.text.phrase_table import ABSENT, Trie, fill_spans
from ablstream.text.sentences import BOUNDARY

_WINDOW_UNITS = WINDOW * GAP_UNITS  # what a position adds to each of the gaps that see it
_ROLE_UNITS = ROLES * SPAN_UNITS

# For each word of a sentence: its unit, its class, and the first row of the pairs that begin with
# that class.
_UNIT, _CLASS, _PAIRS_FROM = range(3)

_Tables = tuple[Float32s, ...]
_Lexicon = tuple[Int32s, int, Trie]


class Scorer:
    """Threads may share one."""

    def __init__(self, statistics: Statistics, weights: Weights) -> None:
        table, step = statistics.phrases, np.float32(STEP)
        words = statistics.word_features * step @ weights.word[:-1] + weights.word[-1]
        pairs = statistics.pair_features.reshape(-1, PAIR_WIDTH) * step
        window = np.hstack(np.split(weights.gap[:-1], WINDOW))
        word, link, pair = np.split(window, [WORD_UNITS, WORD_UNITS + PHRASE_WIDTH])
        of_word, bias = words.clip(0) @ word, weights.gap[-1:]
        gap_tables = (of_word, pairs @ pair, link * step, bias, weights.roles)
        cuts = np.cumsum([PHRASE_WIDTH, PAIRS * PAIR_WIDTH, SIZE_WIDTH])
        phrase, pair, size, edges = np.split(weights.span[:-1], cuts)
        of_pair = pairs @ np.hstack(np.split(pair, PAIRS))
        of_size = size_features(np.arange(MAX_WORDS + 1).clip(1)) @ size + weights.span[-1]
        span_tables = (of_pair, of_size, phrase * step, edges, weights.hidden, weights.score)
        class_count, public = statistics.pair_features.shape[1], len(statistics.lexicon.words)
        # By the table's rows, with zeros for ABSENT.
        phrases = np.pad(statistics.phrase_features, ((public, 1), (0, 0)))
        self._tables = (
            statistics.mirrored,
            (statistics.classes, class_count, table.trie),
            phrases,
            tuple(map(aligned, gap_tables)),
            tuple(map(aligned, span_tables)),
        )

    def score(self, units: Int32s, lengths: Int64s) -> tuple[Charts, Float32s]:
        """The charts and each cell's score. `units` are sentences, each ended by the boundary."""
        charts = Charts(lengths)
        scores, places = np.empty(charts.size + 3, np.float32), charts.longest + WINDOW + 1
        sentence, rows = (
            np.empty((3, places), np.int32),
            np.empty((places, LONGEST_PHRASE), np.int32),
        )
        work = np.empty((2, places * _WINDOW_UNITS), np.float32)
        joined = np.zeros((places * places // 2, SPAN_UNITS), np.float32)
        _score(units, lengths, *self._tables, sentence, rows, work, joined, scores)
        return charts, scores[:-3]


@kernel
def _score(
    units: Int32s,
    lengths: Int64s,
    mirrored: bool,
    lexicon: _Lexicon,
    phrases: Steps,
    gap_tables: _Tables,
    span_tables: _Tables,
    sentence: Int32s,
    rows: Int32s,
    work: Float32s,
    joined: Float32s,
    scores: Float32s,
) -> None:
    """`start` and `end` count in the order scored. Cells and `rows` are in the order written."""
    of_pair, of_size, phrase_weights, of_edge, hidden_weights, score_weights = span_tables
    (classes, class_count, trie), roles = lexicon, work[1]
    first = first_cell = 0
    for length in lengths:
        fill_spans(trie, units[first : first + length], LONGEST_PHRASE, rows)
        for column in range(length + 2):  # a boundary, the words in the order scored, a boundary
            at = length - column if mirrored else column - 1
            unit = units[first + at] if 0 <= at < length else BOUNDARY
            sentence[_UNIT, column], sentence[_CLASS, column] = unit, classes[unit]
            sentence[_PAIRS_FROM, column] = classes[unit] * class_count
        links = rows[: length - 1, 1][:: -1 if mirrored else 1]
        _describe_gaps(length, sentence, links, phrases, gap_tables, work)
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
                left = length - end if mirrored else start
                row = rows[np.uint64(left), size - 1] if size <= LONGEST_PHRASE else ABSENT
                if row >= 0:
                    for k in range(PHRASE_WIDTH):
                        total += load(phrase_weights, k, SPAN_UNITS) * np.float32(phrases[row, k])
                store(joined, left * (2 * length - left - 1) // 2 + size - 2, maximum(total, 0))
        cells = length * (length - 1) // 2
        _last_layers(joined, cells, hidden_weights, score_weights, scores[first_cell:])
        first, first_cell = first + length + 1, first_cell + cells


@kernel
def _last_layers(
    joined: Float32s, cells: int, hidden: Float32s, last: Float32s, scores: Float32s
) -> None:
    """Four spans share each load of weights, so up to three spare scores are written."""
    for cell in range(0, cells, 4):
        one = two = three = four = load(hidden, SPAN_UNITS, HIDDEN_UNITS)
        inputs = joined[cell:]
        for k in range(SPAN_UNITS):
            row = load(hidden, k, HIDDEN_UNITS)
            one, two = one + row * inputs[0, k], two + row * inputs[1, k]
            three, four = three + row * inputs[2, k], four + row * inputs[3, k]
        for place, units in enumerate((one, two, three, four)):
            score = add_up(maximum(units, 0) * load(last, 0, HIDDEN_UNITS))
            scores[np.uint64(cell + place)] = score + last[HIDDEN_UNITS, 0]


@kernel
def _describe_gaps(
    length: int, sentence: Int32s, links: Int32s, phrases: Steps, tables: _Tables, work: Float32s
) -> None:
    """Leaves in `work[1]` what each gap of one sentence adds to a span in each role."""
    of_word, of_pair, link_weights, bias, role_weights = tables
    seen, roles, nothing = work[0], work[1], full(_WINDOW_UNITS, np.float32(0))
    for place in range(REACH):
        store(seen, place, nothing)
        store(seen, REACH + length + 1 + place, nothing)
    # In a short loop of their own, so that their cache misses overlap.
    for place in range(length + 1):
        pair = sentence[_PAIRS_FROM, place] + sentence[_CLASS, place + 1]
        added = load(of_word, sentence[_UNIT, place + 1], _WINDOW_UNITS)
        store(seen, REACH + place, added + load(of_pair, pair, _WINDOW_UNITS))
    for place in range(1, length):
        added, link = load(seen, REACH + place, _WINDOW_UNITS), links[place - 1]
        for k in range(PHRASE_WIDTH):
            added += load(link_weights, k, _WINDOW_UNITS) * np.float32(phrases[link, k])
        store(seen, REACH + place, added)
    for gap in range(length + 1):
        total = load(bias, 0, GAP_UNITS)
        for k in range(WINDOW):
            total += load(seen, (gap + k) * WINDOW + k, GAP_UNITS)
        store(seen, gap, total)  # over what no later gap reads
    for gap in range(length + 1):
        role = load(role_weights, GAP_UNITS, _ROLE_UNITS)
        active = above(load(seen, gap, GAP_UNITS), np.float32(0))  # about a quarter of the units
        while active:
            k = int(trailing_zeros(active))
            role += load(role_weights, k, _ROLE_UNITS) * seen[np.uint64(gap * GAP_UNITS + k)]
            active &= active - np.uint64(1)
        store(roles, gap, role)
