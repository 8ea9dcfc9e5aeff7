"""All that learning sees of the stream: a frozen copy of what the two trees know."""

from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Hashes, Int32s, Int64s
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold
from ablstream.trees.priority_sampling import SAMPLE_WORDS, blind_hashes, draw_sample

READ_WORDS = 400_000
_DRAWING = Lock()  # the learner's threads share one draw, and `cached_property` has no lock


class Witnesses(NamedTuple):
    """Every voice of each phrase that is not public: at most two entries a row.

    They let a sum of evidence apply the privacy rule exactly, since one utterance or speaker seen
    by three shards is still one. A speaker's tag stands in place of an utterance, with no repeats.
    """

    rows: Int32s
    utterances: Hashes
    repeats: Int64s

    @classmethod
    def concatenate(cls, *parts: "Witnesses") -> "Witnesses":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def take(self, chosen: Bools | Int64s) -> "Witnesses":
        return Witnesses(self.rows[chosen], self.utterances[chosen], self.repeats[chosen])


class Draw(NamedTuple):
    """Distinct sentences, of which any first part is a fair sample.

    Neither the stream's order nor its rare words change them.
    """

    sentences: Sentences
    traffic: Float64s  # [sentence]: the utterances that it stands for
    spans: Int32s  # [position, length - 1]: the row of a public phrase, or ABSENT


@dataclass(frozen=True, eq=False)
class Evidence:
    """Statistics of the whole retained stream, and a bounded sample of its sentences.

    `phrases` holds every word, and the commonest public phrases. The arrays have one entry for
    each of its rows; row 0, the boundary, counts sentences. Only rows marked `public` may reach a
    snapshot. Public words come first, by spelling, so no public row depends on a rare word or on
    the stream's order.

    Neighbours are counted in different utterances, so a flood of one utterance moves `counts`
    and the sample's weights (the traffic) and nothing else (the structure).
    """

    phrases: PhraseTable
    counts: Int64s  # occurrences, repeats included
    utterances: Int64s  # different utterances that hold the phrase
    public: Bools
    left: csr_array  # [row, word]: utterances with `word` before the phrase; word 0 is the start
    right: csr_array  # likewise after it; word 0 is the end. Row 0 of both is empty
    witnesses: Witnesses
    # Distinct sentences by falling priority, so that any first part is a fair sample too.
    sample: Sentences
    sample_hashes: Hashes
    # The highest priority left out, or 0. A sentence stands for max(its weight, this) of traffic.
    sample_threshold: float

    @property
    def words(self) -> list[str]:
        return self.sample.words

    @cached_property
    def blind_hashes(self) -> Hashes:
        """To stand in for `sample_hashes` in learning, as they say nothing of rare words."""
        words = len(self.words)
        return blind_hashes(self.sample, self.public[:words], self.utterances[:words])

    @property
    def draw(self) -> Draw:
        """The part of the sample that learning reads."""
        with _DRAWING:
            return self._draw

    @cached_property
    def _draw(self) -> Draw:
        weights = np.maximum(self.sample.weights, self.sample_threshold)
        chosen, threshold = draw_sample(weights, self.blind_hashes, self.sample.lengths, READ_WORDS)
        sentences = self.sample.take(chosen)
        spans = self.phrases.find_spans(sentences.text, max(len(self.phrases.levels), 1))
        spans[~self.public[spans]] = ABSENT
        return Draw(sentences, np.maximum(weights[chosen], threshold), spans)

    @property
    def fingerprint(self) -> str:
        """Changes whenever learning would see something else."""
        return f"{self._totals} {self.blind_hashes.sum()}"

    def has_fingerprint(self, fingerprint: str) -> bool:
        return fingerprint.startswith(self._totals) and fingerprint == self.fingerprint

    @property
    def _totals(self) -> str:
        return f"{self.counts.sum()} {self.utterances.sum()}"

    def sampled(self, most_words: int = SAMPLE_WORDS) -> "Evidence":
        """With its sample cut down to size, and put in order."""
        sample, hashes = self.sample, self.sample_hashes
        drawn, threshold = draw_sample(sample.weights, hashes, sample.lengths, most_words)
        threshold = max(threshold, self.sample_threshold)
        return replace(
            self, sample=sample.take(drawn), sample_hashes=hashes[drawn], sample_threshold=threshold
        )

    def row_of(self, words: list[str]) -> int:
        """In any spelling, or ABSENT."""
        if len(words) > len(self.phrases.levels):
            return ABSENT
        text = np.array([self._numbers.get(fold(word), ABSENT) for word in words], np.int32)
        return int(self.phrases.find_spans(text, len(words))[0, -1])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {fold(word): number for number, word in enumerate(self.words)}

    def spell(self, row: int) -> str:
        return " ".join(self.words[word] for word in self.phrases.words_of(row))
