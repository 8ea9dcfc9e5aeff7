"""A sample of the stream, cut into phrases: what intents, rules and slots are learned from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s
from ablstream.grammar.segment import Segmenter
from ablstream.grammar.segmentation import Segmentation
from ablstream.learn.sample import draw_traffic
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import is_public
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence

MOST_WORDS = 400_000


@dataclass(frozen=True, eq=False)
class Utterances:
    """Distinct utterances, numbered as the evidence's words are.

    A learner may know a word that is not public only by its shape.
    """

    sentences: Sentences
    traffic: Float64s  # [sentence]: the utterances of the stream that it stands for
    phrases: Segmentation
    public_words: Bools  # [word]
    public_lengths: Int32s  # [position]: of the longest public phrase that starts there

    @classmethod
    def read(cls, evidence: Evidence, segmenter: Segmenter) -> Self:
        sentences, traffic = draw_traffic(evidence, MOST_WORDS)
        rows = evidence.phrases.find_spans(sentences.text, max(len(evidence.phrases.levels), 1))
        lengths = ((rows != ABSENT) & evidence.public[rows]).sum(axis=1, dtype=np.int32)
        public_words = evidence.public[: len(evidence.words)].copy()
        return cls(sentences, traffic, segmenter.segment(sentences), public_words, lengths)

    def __len__(self) -> int:
        return len(self.sentences)

    @cached_property
    def public(self) -> Bools:
        """[sentence]: whether the whole of it may be published."""
        sentences = self.sentences
        whole = self.public_lengths[sentences.starts[:-1]] >= sentences.lengths
        return whole | is_public(1, sentences.weights)

    def vouch_for(self, chosen: Int64s) -> bool:
        """Whether what these sentences have in common may be published."""
        return bool(is_public(len(chosen), self.sentences.weights[chosen].max(initial=0)))
