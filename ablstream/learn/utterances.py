"""A sample of the stream, cut into phrases: what intents, rules and slots are learned from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.hashing import hash_whole
from ablstream.learn.threads import in_halves
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import vouch
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.text.spelling import fold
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

        def segment(rows: Int64s) -> tuple[Records, ...]:
            offsets, *columns = segmenter.segment(sentences.take(rows).without_unused_words())
            return np.diff(offsets), *columns

        sizes, *columns = in_halves(segment, len(sentences))
        phrases = Segmentation(np.append(0, sizes.cumsum()), *columns)
        return cls(sentences, traffic, phrases, public_words, lengths)

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def variety(self) -> float:
        """About how many different utterances the stream has; a common one counts as 3."""
        weights = self.sentences.weights
        return float((self.traffic / weights * np.sqrt(weights).clip(max=3)).sum())

    @cached_property
    def anonymous(self) -> Sentences:
        return self.sentences.anonymised(self.public_words)

    @cached_property
    def compact(self) -> Sentences:
        """Numbered afresh, as a large stream has many times the words of its sample."""
        return self.sentences.without_unused_words()

    @cached_property
    def public_folds(self) -> frozenset[str]:
        """What the case variants of each public word share."""
        return frozenset(map(fold, compress(self.sentences.words, self.public_words))) - {""}

    @cached_property
    def public(self) -> Bools:
        """[sentence]: whether the whole of it may be published."""
        sentences, each = self.sentences, np.arange(len(self))
        whole = self.public_lengths[sentences.starts[:-1]] >= sentences.lengths
        repeated = self.vouch(each, each, len(self))
        repeated[sentences.sentence_of[~self.public_words[sentences.text]]] = False
        return whole | repeated

    @cached_property
    def lessons(self) -> Int64s:
        """One epoch of fitting: each sentence once, or more if it is common."""
        return np.arange(len(self)).repeat(np.log2(self.sentences.weights).clip(1).astype(int))

    def within(self, classes: list[int]) -> Bools:
        """[position]: whether it is in a phrase of one of these classes."""
        phrases, text = self.phrases, self.sentences.text
        found = np.zeros(len(text), bool)
        sizes = phrases.ends - phrases.starts
        found[text != BOUNDARY] = np.isin(phrases.classes, classes).repeat(sizes)
        return found

    def find(self, others: Sentences) -> Int64s:
        """Where the sample has each of these, or -1."""
        return np.array(
            [self._places.get(digest, -1) for digest in hash_whole(others).tolist()], int
        )

    def among(self, others: Iterable[Sequence[str]]) -> Bools:
        """[sentence]: whether it is one of these, which are given by their words."""
        return np.isin(np.arange(len(self)), self.find(Sentences.from_words(others)))

    def public_counts(self, rows: csr_array, labels: Int32s, size: int) -> csr_array:
        """[feature, label]: the sum of its rows, where they are enough to publish that."""
        # Transposing sorts the entries by feature and label, in linear time.
        order = np.argsort(labels, kind="stable").astype(np.int32)
        columns = rows[order].tocsc()
        owners = order.take(columns.indices)
        labelled = labels.take(owners)
        opens = np.diff(labelled, prepend=0, append=0) != 0
        opens[columns.indptr] = True
        bounds = np.flatnonzero(opens)
        counts = np.diff(bounds)
        kept = self.vouch(owners, np.arange(len(counts)).repeat(counts), len(counts))
        firsts = bounds[:-1][kept]
        offsets = np.searchsorted(firsts, columns.indptr)
        sums = np.add.reduceat(columns.data, bounds[:-1], dtype=np.float32)
        cells = sums[kept], labelled[firsts], offsets
        return csr_array(cells, shape=(rows.shape[1], size))

    def vouch(self, chosen: Records, groups: Records, size: int) -> Bools:
        """For each group of the chosen sentences, whether what they share may be published."""
        return vouch(self.sentences, chosen, groups, size)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {digest: place for place, digest in enumerate(hash_whole(self.sentences).tolist())}
