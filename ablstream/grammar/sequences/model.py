"""The sequence model: which utterances are like those of the stream."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from ablstream.arrays import Float32s
from ablstream.grammar.sequences.acceptance import Scorer, Topics
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, Ngrams
from ablstream.grammar.sequences.spelling import Keep, Speller
from ablstream.stored_arrays import INLINE, Stored, require
from ablstream.text.sentences import Sentences


@dataclass(frozen=True, eq=False)
class SequenceModel(Stored):
    ngrams: Annotated[Ngrams, INLINE]
    topics: Annotated[Topics, INLINE]
    cut: float  # the likeness that scores a half
    public_share: float = 0.0  # of the stream's utterances, those whose words are all public

    @classmethod
    def of_ngrams(cls, ngrams: Ngrams, public_share: float = 0.0) -> Self:
        """With no topics. It accepts what is likelier in its order than in any."""
        rarity, none = ngrams.costs[: len(ngrams.words)], np.zeros(0, np.int32)
        return cls(ngrams, Topics(rarity, np.zeros_like(rarity), none, none), 0.0, public_share)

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
        return replace(self, ngrams=self.ngrams.given(kept), topics=topics)

    def check(self) -> None:
        sizes, intents = self.topics.sizes, self.topics.intents
        require(len(sizes) == len(self.ngrams.words) and sizes.sum() == len(intents), "a bad topic")
        require(abs(self.cut) < 100, "the threshold is out of range")
        require(0 <= self.public_share <= 1, "a share is out of range")

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.ngrams)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.ngrams, self.topics, self.cut)


# That of an empty stream.
NO_SEQUENCES = SequenceModel.of_ngrams(
    Ngrams.from_chances(RESERVED, NgramTable.of_words(len(RESERVED)), np.array([0.5, 0.5]))
)
