"""The statistics of a batch of sentences, as plain features that fitting can add noise to."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, kernel
from ablstream.brackets.network import (
    LINK_WIDTH,
    LONGEST_PHRASE,
    SIZE_WIDTH,
    SPAN_WIDTH,
    size_features,
)
from ablstream.brackets.statistics import PAIR_WIDTH, PHRASE_WIDTH, STEP, Statistics, Steps

_STEP = np.float32(STEP)


class Inputs(NamedTuple):
    """Sentences in the order scored. Each has a position for every word, and one for its end."""

    lengths: Int64s
    words: Float32s  # [position, feature]
    links: Float32s  # [position, feature]: of the word before and this one together
    spans: Float32s  # [cell of the chart, feature]


def read_inputs(statistics: Statistics, units: Int32s, lengths: Int64s) -> Inputs:
    """`units` are sentences as written, each ended by the boundary. Mirroring reverses them all."""
    public = len(statistics.lexicon.words)
    rows = statistics.phrases.find_spans(units * (units < public), LONGEST_PHRASE)
    if statistics.mirrored:
        units, lengths = np.append(units[-2::-1], units[-1:]), lengths[::-1].copy()
    links = np.zeros((len(units), LINK_WIDTH), np.float32)
    spans = np.zeros((lengths @ (lengths - 1) // 2, SPAN_WIDTH), np.float32)
    tables = (statistics.pair_features, statistics.phrase_features)
    sizes = size_features(np.arange(lengths.max(initial=0) + 1).clip(1))
    rows -= public
    _fill(
        lengths, statistics.classes[units], rows, statistics.mirrored, *tables, sizes, links, spans
    )
    return Inputs(lengths, statistics.word_features.take(units, axis=0) * _STEP, links, spans)


@kernel
def _fill(
    lengths: Int64s,
    classes: Int32s,
    rows: Int32s,
    mirrored: bool,
    pairs: Steps,
    phrases: Steps,
    sizes: Float32s,
    links: Float32s,
    spans: Float32s,
) -> None:
    first = cell = 0
    for length in lengths:
        for start in range(first, first + length + 1):
            before, opening = classes[start - 1], classes[start]  # the last of all is a boundary
            for k in range(PAIR_WIDTH):
                links[start, PHRASE_WIDTH + k] = pairs[before, opening, k] * _STEP
            for end in range(start + 2, first + length + 1):
                size, span = end - start, spans[cell]
                if size <= LONGEST_PHRASE:
                    row = rows[len(rows) - 1 - end if mirrored else start, size - 1]
                    if row >= 0:
                        for k in range(PHRASE_WIDTH):
                            span[k] = phrases[row, k] * _STEP
                            if size == 2:
                                links[start + 1, k] = span[k]
                closing, after = classes[end - 1], classes[end]
                for k in range(PAIR_WIDTH):
                    span[PHRASE_WIDTH + k] = pairs[before, after, k] * _STEP
                    span[PHRASE_WIDTH + PAIR_WIDTH + k] = pairs[before, closing, k] * _STEP
                    span[PHRASE_WIDTH + 2 * PAIR_WIDTH + k] = pairs[opening, after, k] * _STEP
                    span[PHRASE_WIDTH + 3 * PAIR_WIDTH + k] = pairs[opening, closing, k] * _STEP
                for k in range(SIZE_WIDTH):
                    span[SPAN_WIDTH - 2 - SIZE_WIDTH + k] = sizes[size, k]
                span[SPAN_WIDTH - 2] = start == first
                span[SPAN_WIDTH - 1] = end == first + length
                cell += 1
        first += length + 1
