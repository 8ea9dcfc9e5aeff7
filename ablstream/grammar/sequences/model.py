"""The sequence model: which utterances are like those of the stream."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ablstream.arrays import Float32s
from ablstream.grammar.sequences.acceptance import STEPS, Scorer, Topics
from ablstream.grammar.sequences.ngrams import Ngrams
from ablstream.grammar.sequences.spelling import Keep, Speller
from ablstream.stored_arrays import decode_array, encode_array, require
from ablstream.text.sentences import Sentences

_MOST_TOPICS = 100_000


class Coverage(NamedTuple):
    """Shares of the stream, for the reports of exports."""

    words: float = 0.0  # whose words are all public
    graph: float = 0.0  # that the graph reads
    listed: float = 0.0  # both


@dataclass(frozen=True, eq=False)
class SequenceModel:
    ngrams: Ngrams
    topics: Topics
    cut: float  # the likeness that scores a half
    coverage: Coverage = Coverage()  # noqa: RUF009 (it is immutable)

    def correct(self, sentences: Sentences, keep: Keep = None) -> Sentences:
        """The sentences with misspelt words mended in their places, apart from those to `keep`."""
        return self._speller.correct(sentences, keep)

    def score(self, sentences: Sentences) -> Float32s:
        """From 0 to 1. It is 0 where no word is known."""
        return self._scorer.measure(sentences)[1]

    def likeness(self, sentences: Sentences) -> Float32s:
        """In nats a word. It is minus infinity where no word is known."""
        return self._scorer.measure(sentences)[0]

    def without(self, blocks: Iterable[str]) -> Self:
        kept = self.ngrams.free_of(blocks)
        if kept.all():
            return self
        words, (rarity, sizes, intents, weights) = kept[: len(self.ngrams.words)], self.topics
        entries = np.repeat(words, sizes)
        topics = Topics(rarity[words], sizes[words], intents[entries], weights[entries])
        return replace(self, ngrams=self.ngrams.keep(kept), topics=topics)

    def to_dict(self) -> dict[str, Any]:
        topics = {name: encode_array(array) for name, array in self.topics._asdict().items()}
        measured = {"cut": self.cut, "coverage": list(self.coverage)}
        return self.ngrams.to_dict() | topics | measured

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        ngrams = Ngrams.from_dict(data)
        rarity = decode_array(data, "rarity", np.int32, len(ngrams.words))
        sizes = decode_array(data, "sizes", np.int32, len(ngrams.words))
        intents = decode_array(data, "intents", np.int32, sizes.sum())
        weights = decode_array(data, "weights", np.int32, sizes.sum())
        topics = Topics(rarity, sizes, intents, weights)
        for array, most in zip(topics, (50 * STEPS, *[_MOST_TOPICS] * 2, STEPS), strict=True):
            require(((array >= 0) & (array <= most)).all(), "a topic's number is out of range")
        cut, coverage = float(data["cut"]), Coverage(*map(float, data["coverage"]))
        require(abs(cut) < 100, "the threshold is out of range")
        require(all(0 <= share <= 1 for share in coverage), "a share is out of range")
        return cls(ngrams, topics, cut, coverage)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.ngrams)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.ngrams, self.topics, self.cut)
