"""The sample that classes are learned from, and its cutting into chunks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence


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
    def from_evidence(cls, evidence: Evidence, words: WordClasses) -> Self:
        sentences, traffic, spans = evidence.draw
        scale = max(words.uses.sum() / max(len(sentences.text), 1), 1.0)
        return cls(sentences, traffic, words.unit_of[sentences.text], spans, scale)

    def cut(self, begins: Bools) -> Chunks:
        """A chunk starts wherever `begins` says so, and at each boundary."""
        starts = np.flatnonzero(begins | (self.units == EDGE))
        lengths = np.diff(starts, append=len(self.units))
        return Chunks(starts, lengths, self.rows_at(starts, lengths))

    def rows_at(self, starts: Records, lengths: Records) -> Int32s:
        longest = self.spans.shape[1]
        rows = self.spans[starts, np.minimum(lengths, longest) - 1]
        return np.where(lengths <= longest, rows, np.int32(ABSENT))

    def occurrences(self, rows: int, weights: Float64s | None = None) -> Float64s:
        """For each row, the summed weights of the sentences where it stands, as a chunk or not."""
        found, sentences = self._found
        return tally(found, None if weights is None else weights[sentences], rows)

    @cached_property
    def _found(self) -> tuple[Int32s, Int64s]:
        public = self.spans != ABSENT
        return self.spans[public], np.repeat(self.sentences.sentence_of, public.sum(axis=1))
