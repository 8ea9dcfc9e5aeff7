"""The `context` selector: brackets scored from the stream's own statistics."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s, ranges
from ablstream.brackets.network import MAX_WORDS, Weights
from ablstream.brackets.selection import Spans, gains_in_f1, list_spans
from ablstream.brackets.statistics import Statistics
from ablstream.brackets.stored import decode_weights, encode_weights
from ablstream.stored_arrays import reading, require
from ablstream.text.sentences import BOUNDARY, Sentences

if TYPE_CHECKING:
    from ablstream.brackets.scorer import Scorer

FORMAT = 1  # changes with the meaning of anything that network.py describes
HYPOTHESIS_THRESHOLD = 0.035

_WORDS_AT_ONCE = 1 << 16  # their charts take 55 MB at most


@dataclass(frozen=True, eq=False)
class ContextModel:
    """All that is needed to bracket any sentence. It holds only public words and phrases."""

    statistics: Statistics
    weights: Weights

    def to_dict(self) -> dict[str, Any]:
        weights = encode_weights(self.weights)
        return {"format": FORMAT, **self.statistics.to_dict(), "weights": weights}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Raises SnapshotError unless every shape and index is sound."""
        with reading("the bracket model"):
            require(data["format"] == FORMAT, "the bracket model's format is unknown")
            return cls(Statistics.from_dict(data), decode_weights(data["weights"]))

    def without(self, blocks: Iterable[str]) -> Self:
        """The model with no word or phrase that holds any of these phrases."""
        statistics = self.statistics.without(blocks)
        return self if statistics is self.statistics else replace(self, statistics=statistics)

    def brackets(self, sentences: Sentences) -> Spans:
        """For each sentence, the non-crossing spans with the best expected F1."""
        return self._choose(sentences, None)

    def hypotheses(self, sentences: Sentences, threshold: float = HYPOTHESIS_THRESHOLD) -> Spans:
        """Every span that is at least this likely to be a bracket. They may cross."""
        return self._choose(sentences, threshold)

    def _choose(self, sentences: Sentences, threshold: float | None) -> Spans:
        units = self.statistics.lexicon.units_of(sentences.words).take(sentences.text)
        lengths = sentences.lengths
        if len(units) <= MAX_WORDS or lengths.max() <= MAX_WORDS:
            return self._choose_in_short(units, lengths, threshold)
        # Long sentences are cut into equal pieces, so that time grows only linearly.
        counts = np.maximum(-(-lengths // MAX_WORDS), 1)
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), counts)
        place = ranges(np.zeros_like(counts), counts)
        starts, ends = (lengths[owners] * (place + k) // counts[owners] for k in (0, 1))
        units = np.insert(units, (sentences.starts[owners] + starts)[place > 0], BOUNDARY)
        piece, start, end, probability = self._choose_in_short(units, ends - starts, threshold)
        shift = starts.astype(np.int32)[piece]
        return Spans(owners[piece], start + shift, end + shift, probability)

    def _choose_in_short(self, units: Int32s, lengths: Int64s, threshold: float | None) -> Spans:
        if len(units) > _WORDS_AT_ONCE:
            half = len(lengths) // 2
            cut = half + int(lengths[:half].sum())
            first = self._choose_in_short(units[:cut], lengths[:half], threshold)
            second = self._choose_in_short(units[cut:], lengths[half:], threshold)
            second.sentence[:] += half
            return Spans._make(np.concatenate(pair) for pair in zip(first, second, strict=True))
        charts, scores = self._scorer.score(units, lengths)
        chances = charts.marginals(scores)
        if threshold is not None:
            return list_spans(lengths, chances, chances >= threshold)
        return list_spans(lengths, chances, charts.best_spans(gains_in_f1(lengths, chances)))

    @cached_property
    def _scorer(self) -> "Scorer":
        from ablstream.brackets.scorer import Scorer  # it imports Numba

        return Scorer(self.statistics, self.weights)
