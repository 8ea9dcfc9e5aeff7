"""The `context` selector: brackets scored from the stream's own statistics."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, kernel, ranges
from ablstream.brackets import chart, stored
from ablstream.brackets.inputs import read_inputs
from ablstream.brackets.network import Weights, run_network
from ablstream.brackets.statistics import Statistics
from ablstream.text.sentences import BOUNDARY, Sentences

HYPOTHESIS_THRESHOLD = 0.035

_SHARE_OF_F1 = (
    0.4  # a little under a half, as the network is too sure of itself on new kinds of text
)
_CELLS_AT_ONCE = 12_000  # so that the network's layers stay in the processor's cache


class Spans(NamedTuple):
    """Sorted by sentence, start and falling end. None is a single word or a whole sentence."""

    sentence: Int32s
    start: Int32s
    end: Int32s
    probability: Float32s


@dataclass(frozen=True, eq=False)
class ContextModel:
    """All that is needed to bracket any sentence. It holds only public words and phrases."""

    statistics: Statistics
    weights: Weights

    def to_dict(self) -> dict[str, Any]:
        return stored.encode(self.statistics, self.weights)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Raises SnapshotError unless every shape and index is sound."""
        return cls(*stored.decode(data))

    def brackets(self, sentences: Sentences) -> Spans:
        """For each sentence, the non-crossing spans with the best expected F1."""
        return self._choose(sentences, _best_for_f1)

    def hypotheses(self, sentences: Sentences, threshold: float = HYPOTHESIS_THRESHOLD) -> Spans:
        """Every span that is at least this likely to be a bracket. They may cross."""
        return self._choose(sentences, lambda _, chances: chances >= threshold)

    def _choose(self, sentences: Sentences, choose: Callable[[Int64s, Float32s], Bools]) -> Spans:
        units = self.statistics.lexicon.units_of(sentences.words)[sentences.text]
        pieces = _cut(units, sentences.lengths)
        positions = np.concatenate(([0], (pieces.lengths + 1).cumsum()))
        work = (pieces.lengths * (pieces.lengths + 1) // 2 + 1).cumsum() // _CELLS_AT_ONCE
        breaks = (work[1:] != work[:-1]).nonzero()[0] + 1

        found, probabilities = [], []
        for first, stop in pairwise([0, *breaks.tolist(), len(work)]):
            part = pieces.units[positions[first] : positions[stop]]
            inputs = read_inputs(self.statistics, part, pieces.lengths[first:stop])
            chances = chart.marginals(inputs.lengths, run_network(self.weights, inputs).scores)
            chosen = choose(inputs.lengths, chances)
            spans = chart.spans_of(inputs.lengths, chosen)
            spans[:, 0] = (
                stop - 1 - spans[:, 0] if self.statistics.mirrored else first + spans[:, 0]
            )
            found.append(spans)
            probabilities.append(chances[chosen])

        piece, start, end = np.concatenate(found).T
        length = pieces.lengths.astype(np.int32)[piece]
        if self.statistics.mirrored:
            start, end = length - end, length - start
        proper = (end - start < length).nonzero()[0]
        rank = (positions[piece] + start) * (chart.MAX_MARGINAL_WORDS + 1) - end
        order = proper[rank[proper].argsort(kind="stable")]
        piece, offset = piece[order], pieces.offsets[piece[order]]
        probability = np.concatenate(probabilities)[order]
        return Spans(
            pieces.sentences[piece], start[order] + offset, end[order] + offset, probability
        )


def _best_for_f1(lengths: Int64s, chances: Float32s) -> Bools:
    gains = np.empty(len(chances))
    _gains_in_f1(lengths, chances, gains)
    return chart.best_spans(lengths, gains)


@kernel
def _gains_in_f1(lengths: Int64s, chances: Float32s, gains: Float64s) -> None:
    """A bracket raises a sentence's expected F1 if its probability is over half of that F1.

    That F1 is estimated as the share of brackets that two trees drawn from the chart would share.
    """
    first = 0
    for length in lengths:
        stop, shared, total = first + length * (length - 1) // 2, 0.0, 1e-9
        for cell in range(first, stop):
            if cell != first + length - 2:  # the whole sentence is a bracket in any case
                shared += chances[cell] ** 2
                total += chances[cell]
        for cell in range(first, stop):
            gains[cell] = chances[cell] - _SHARE_OF_F1 * shared / total
        first = stop


class _Pieces(NamedTuple):
    units: Int32s
    lengths: Int64s
    sentences: Int32s
    offsets: Int32s  # of each piece in its sentence


def _cut(units: Int32s, lengths: Int64s) -> _Pieces:
    """Cut long sentences into equal pieces, so that time grows only linearly with their length."""
    if lengths.max(initial=0) <= chart.MAX_MARGINAL_WORDS:
        count = len(lengths)
        return _Pieces(units, lengths, np.arange(count, dtype=np.int32), np.zeros(count, np.int32))
    counts = np.maximum(-(-lengths // chart.MAX_MARGINAL_WORDS), 1)
    sentences = np.repeat(np.arange(len(lengths), dtype=np.int32), counts)
    place = ranges(np.zeros_like(counts), counts)
    starts, ends = (lengths[sentences] * (place + k) // counts[sentences] for k in (0, 1))
    firsts = np.cumsum(lengths + 1) - lengths - 1
    units = np.insert(units, (firsts[sentences] + starts)[place > 0], BOUNDARY)
    return _Pieces(units, ends - starts, sentences, starts.astype(np.int32))
