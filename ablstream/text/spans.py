"""Possible constituents with their types: what ABL's three phases hand to each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.text.sentences import Sentences

SENTENCE_TYPE = 0
BATCH_ROWS = 1 << 18  # a corpus is a series of batches, so that working arrays stay in cache


@dataclass(frozen=True, eq=False)
class TypedSpans:
    """Sentence i has the rows `offsets[i] : offsets[i + 1]`, earliest first.

    A span counts words within its sentence and excludes its end. One with several types has a
    row for each, and those rows are adjacent.
    """

    sentences: Sentences
    offsets: Int64s
    starts: Int32s
    ends: Int32s
    types: Int32s

    def __len__(self) -> int:
        return len(self.types)

    def for_each_row(self, of_sentences: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(of_sentences, np.diff(self.offsets))

    def positions(self) -> tuple[Int64s, Int64s]:
        """Starts and ends in `sentences.text`, where spans of two sentences never meet."""
        first_words = self.for_each_row(self.sentences.starts[:-1])
        return first_words + self.starts, first_words + self.ends

    def first_rows(self) -> Bools:
        """Marks the first row of each span."""
        first = np.ones(len(self) + 1, bool)
        first[1:-1] = (self.starts[1:] != self.starts[:-1]) | (self.ends[1:] != self.ends[:-1])
        first[self.offsets] = True
        return first[:-1]

    def keep(self, kept: Bools) -> Self:
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        offsets = np.searchsorted(rows, self.offsets)
        return type(self)(
            self.sentences, offsets, self.starts[rows], self.ends[rows], self.types[rows]
        )

    def without_empty(self) -> Self:
        return self.keep(self.starts < self.ends)

    def spans(self) -> Iterator[list[tuple[int, int]]]:
        """The (start, end) of each row, a list for each sentence."""
        spans = list(zip(self.starts.tolist(), self.ends.tolist(), strict=True))
        return (spans[first:last] for first, last in pairwise(self.offsets.tolist()))


def span_counts(lengths: NDArray[Any]) -> Int64s:
    """How many spans sentences of these lengths have, empty ones included."""
    return (lengths + 1) * (lengths + 2) // 2


def batches(costs: Int64s, budget: int = BATCH_ROWS) -> list[Int64s]:
    """Runs of indices that each cost `budget` at most, not counting their first."""
    if not len(costs):
        return []
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // budget)) + 1
    return np.split(np.arange(len(costs)), cuts)
