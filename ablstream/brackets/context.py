"""The `context` selector: brackets scored from the stream's own statistics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, ranges
from ablstream.brackets import stored
from ablstream.brackets.network import MAX_WORDS, Weights
from ablstream.brackets.selection import Spans, gains_in_f1, list_spans
from ablstream.brackets.statistics import Statistics
from ablstream.text.sentences import BOUNDARY, Sentences

if TYPE_CHECKING:
    from ablstream.brackets.chart import Charts
    from ablstream.brackets.scorer import Scorer

HYPOTHESIS_THRESHOLD = 0.035

_WORDS_AT_ONCE = 1 << 16  # their charts take 55 MB at most

_Chooser = Callable[["Charts", Float32s], Bools]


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

    def without(self, blocks: Iterable[str]) -> Self:
        """The model with no word or phrase that holds any of these phrases."""
        statistics = self.statistics.without(blocks)
        return self if statistics is self.statistics else replace(self, statistics=statistics)

    def brackets(self, sentences: Sentences) -> Spans:
        """For each sentence, the non-crossing spans with the best expected F1."""
        return self._choose(sentences, _best_for_f1)

    def hypotheses(self, sentences: Sentences, threshold: float = HYPOTHESIS_THRESHOLD) -> Spans:
        """Every span that is at least this likely to be a bracket. They may cross."""
        return self._choose(sentences, lambda _, chances: chances >= threshold)

    def _choose(self, sentences: Sentences, choose: _Chooser) -> Spans:
        units = self.statistics.lexicon.units_of(sentences.words).take(sentences.text)
        lengths = sentences.lengths
        if len(units) <= MAX_WORDS or lengths.max() <= MAX_WORDS:
            return self._choose_in_short(units, lengths, choose)
        # Long sentences are cut into equal pieces, so that time grows only linearly.
        counts = np.maximum(-(-lengths // MAX_WORDS), 1)
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), counts)
        place = ranges(np.zeros_like(counts), counts)
        starts, ends = (lengths[owners] * (place + k) // counts[owners] for k in (0, 1))
        units = np.insert(units, (sentences.starts[owners] + starts)[place > 0], BOUNDARY)
        piece, start, end, probability = self._choose_in_short(units, ends - starts, choose)
        shift = starts.astype(np.int32)[piece]
        return Spans(owners[piece], start + shift, end + shift, probability)

    def _choose_in_short(self, units: Int32s, lengths: Int64s, choose: _Chooser) -> Spans:
        if len(units) > _WORDS_AT_ONCE:
            half = len(lengths) // 2
            cut = half + int(lengths[:half].sum())
            first = self._choose_in_short(units[:cut], lengths[:half], choose)
            second = self._choose_in_short(units[cut:], lengths[half:], choose)
            second.sentence[:] += half
            return Spans._make(np.concatenate(pair) for pair in zip(first, second, strict=True))
        charts, scores = self._scorer.score(units, lengths)
        chances = charts.marginals(scores)
        return list_spans(lengths, chances, choose(charts, chances))

    @cached_property
    def _scorer(self) -> "Scorer":
        from ablstream.brackets.scorer import Scorer  # it imports Numba

        return Scorer(self.statistics, self.weights)


def _best_for_f1(charts: "Charts", chances: Float32s) -> Bools:
    return charts.best_spans(gains_in_f1(charts.lengths, chances))
