"""The part of the sample that learning reads, and ways of cutting it into phrases."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence
from ablstream.trees.priority_sampling import draw_sample

_MOST_WORDS = 400_000


def draw_traffic(evidence: Evidence, most_words: int) -> tuple[Sentences, Float64s]:
    """Distinct sentences, and the utterances that each of them stands for.

    Any first part is a fair sample. Neither the stream's order nor its rare words change them.
    """
    weights = np.maximum(evidence.sample.weights, evidence.sample_threshold)
    lengths = evidence.sample.lengths
    chosen, threshold = draw_sample(weights, evidence.blind_hashes, lengths, most_words)
    return evidence.sample.take(chosen), np.maximum(weights[chosen], threshold)


class Chunks(NamedTuple):
    """Pieces that tile the text. The boundary after each sentence is one too."""

    starts: Int64s
    lengths: Int64s
    rows: Int32s  # in the evidence; ABSENT for a boundary, or a phrase that is not public


@dataclass(frozen=True, eq=False)
class Sample:
    sentences: Sentences
    traffic: Float64s  # [sentence]: the utterances that it stands for
    units: Int32s  # [position]
    spans: Int32s  # [position, length - 1]: the row of a public phrase, or ABSENT
    scale: float  # the stream's different utterances hold this many times as many words

    @classmethod
    def from_evidence(cls, evidence: Evidence, kinds: WordClasses) -> Self:
        sentences, traffic = draw_traffic(evidence, _MOST_WORDS)
        spans = evidence.phrases.find_spans(sentences.text, max(len(evidence.phrases.levels), 1))
        spans[~evidence.public[spans]] = ABSENT
        scale = max(kinds.uses.sum() / max(len(sentences.text), 1), 1.0)
        return cls(sentences, traffic, kinds.unit_of[sentences.text], spans, scale)

    @cached_property
    def sentence_of(self) -> Int64s:
        return np.repeat(np.arange(len(self.sentences)), self.sentences.lengths + 1)

    def cut(self, begins: Bools) -> Chunks:
        """A chunk starts wherever `begins` says so, and at each boundary."""
        starts = np.flatnonzero(begins | (self.units == EDGE))
        lengths = np.diff(starts, append=len(self.units))
        longest = self.spans.shape[1]
        rows = self.spans[starts, np.minimum(lengths, longest) - 1]
        return Chunks(starts, lengths, np.where(lengths <= longest, rows, np.int32(ABSENT)))

    def occurrences(self, rows: int, weights: Float64s) -> Float64s:
        """For each row, the summed weights of the positions where it starts, as a chunk or not."""
        positions, lengths = np.nonzero(self.spans != ABSENT)
        return tally(self.spans[positions, lengths], weights[positions], rows)
