"""A sample of the stream, cut into phrases: what intents, rules and slots are learned from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records
from ablstream.grammar.segment import Segmenter
from ablstream.grammar.segmentation import Segmentation
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import vouch
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Utterances:
    """Distinct utterances, numbered as the evidence's words are. Any first part is a fair sample.

    A learner may know a word that is not public only by its shape.
    """

    sentences: Sentences
    traffic: Float64s  # [sentence]: the utterances of the stream that it stands for
    phrases: Segmentation
    public_words: Bools  # [word]
    public_lengths: Int32s  # [position]: of the longest public phrase that starts there

    @classmethod
    def read(cls, evidence: Evidence, segmenter: Segmenter) -> Self:
        sentences, traffic, spans = evidence.draw
        lengths = (spans != ABSENT).sum(axis=1, dtype=np.int32)
        public_words = evidence.public[: len(evidence.words)].copy()
        return cls(sentences, traffic, segmenter.segment(sentences), public_words, lengths)

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def variety(self) -> float:
        """About how many different utterances the stream has; a common one counts as 3."""
        weights = self.sentences.weights
        return float((self.traffic / weights * np.sqrt(weights).clip(max=3)).sum())

    @cached_property
    def sentence_of(self) -> Int64s:
        """[position]"""
        return np.repeat(np.arange(len(self)), self.sentences.lengths + 1)

    @cached_property
    def anonymous(self) -> Sentences:
        """The sentences, with one word that no text holds in place of each that is not public."""
        public, sentences = self.public_words, self.sentences
        words = [sentences.words[word] for word in np.flatnonzero(public).tolist()]
        numbers = np.where(public, np.cumsum(public) - 1, len(words)).astype(np.int32)
        return replace(sentences, words=[*words, " "], text=numbers[sentences.text])

    @cached_property
    def public(self) -> Bools:
        """[sentence]: whether the whole of it may be published."""
        sentences, each = self.sentences, np.arange(len(self))
        whole = self.public_lengths[sentences.starts[:-1]] >= sentences.lengths
        repeated = self.vouch(each, each, len(self))
        repeated[self.sentence_of[~self.public_words[sentences.text]]] = False
        return whole | repeated

    def vouch(self, chosen: Records, groups: Records, size: int) -> Bools:
        """For each group of the chosen sentences, whether what they share may be published."""
        return vouch(self.sentences, chosen, groups, size)
