"""Read the sample with the new classes, so that rare phrases join the classes they stand in for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import (
    EDGE,
    ClassBigrams,
    count_follows,
    count_spelled,
    word_surprise,
)
from ablstream.grammar.semi_markov import NO_PHRASE, read
from ablstream.grammar.word_shapes import KINDS
from ablstream.learn.classes.phrase_classes import Partition
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.phrases.members import Members
from ablstream.learn.sample import Chunks, Sample
from ablstream.text.phrase_table import ABSENT
from ablstream.trees.evidence import Evidence

_SELDOM = 6  # members used this seldom show what a class's unpublished phrases are like
_FIRST_GUESS = 0.3  # the trust put in a rare phrase's pattern, before it is read in context
_OPEN_SHARE = 0.2
_OPEN_USES = 3


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The sample as a sequence of phrases, and what it says of members and classes."""

    chunks: Chunks
    members: Int32s  # [chunk]: the member, or ABSENT
    classes: Int32s  # [chunk]
    unknown: Bools  # [chunk]: it has rare words only
    bigrams: ClassBigrams
    utterances: Float64s  # [member]: uses in different utterances of the stream
    traffic: Float64s  # [member]: uses, repeats included
    open: Bools  # [class]

    @classmethod
    def measure(
        cls,
        evidence: Evidence,
        kinds: WordClasses,
        members: Members,
        sample: Sample,
        chunks: Chunks,
        partition: Partition,
    ) -> Self:
        size, rows = len(partition.ids), members.rows
        ones, traffic = np.ones(len(sample.units)), sample.traffic[sample.sentence_of]
        seen = sample.occurrences(len(evidence.phrases), ones)[rows]

        def uses(chunks: Chunks, weights: Float64s, seen: Float64s, totals: Int64s) -> Float64s:
            """The stream's count, times the share of the sample's that stand as a phrase."""
            used = tally(members.number[chunks.rows] + 1, weights[chunks.starts], len(rows) + 1)[1:]
            return np.where(seen > 0, used / seen.clip(1e-9), 1.0) * totals[rows].astype(float)

        utterances = uses(chunks, ones, seen, evidence.utterances).clip(0.2)
        bigrams = _bigrams(kinds, members, sample, chunks, partition.of_chunk, size, _FIRST_GUESS)
        surprise = _surprise(evidence, kinds, members)
        weights = bigrams.weights(
            rows[1:], partition.of_member[1:], utterances[1:], surprise[1:], len(evidence.phrases)
        )
        labels = read(weights, sample.sentences.starts, kinds.kind[sample.units], sample.spans)

        chunks = sample.cut(labels != NO_PHRASE)
        numbers = members.number[chunks.rows]
        classes = labels[chunks.starts].clip(EDGE)
        rare_words = np.add.reduceat(kinds.rare[sample.units], chunks.starts, dtype=np.int64)
        unknown = rare_words == chunks.lengths
        unknown_uses = tally(classes[unknown], None, size)
        enough = np.maximum(_OPEN_SHARE * tally(classes, None, size), _OPEN_USES)
        seen_traffic = sample.occurrences(len(evidence.phrases), traffic)[rows]
        return cls(
            chunks,
            numbers,
            classes,
            unknown,
            _bigrams(kinds, members, sample, chunks, classes, size, 1.0),
            uses(chunks, ones, seen, evidence.utterances),
            uses(chunks, traffic, seen_traffic, evidence.counts),
            unknown_uses >= enough,
        )


def _bigrams(
    kinds: WordClasses,
    members: Members,
    sample: Sample,
    chunks: Chunks,
    classes: Int32s,
    size: int,
    trust: float,
) -> ClassBigrams:
    """A class spells as its rare phrases are spelled, and as its seldom-used members are."""
    numbers = members.number[chunks.rows]
    rare = np.flatnonzero((numbers == ABSENT) & (classes != EDGE))
    _, first, counts = np.unique(numbers, return_index=True, return_counts=True)
    seldom = first[(counts <= _SELDOM) & (numbers[first] != ABSENT)]

    def spelled(kind: Int32s, chosen: Int64s) -> Float64s:
        starts, lengths = chunks.starts[chosen], chunks.lengths[chosen]
        return count_spelled(kind[sample.units], starts, lengths, classes[chosen], size)

    were_rare = np.where(kinds.uses <= 2 * _SELDOM * sample.scale, kinds.shape, kinds.kind)
    words = (spelled(kinds.kind, seldom) + spelled(were_rare, seldom)) / 2
    words += trust * spelled(kinds.kind, rare)
    # Seldom-used members speak for the unpublished phrases as far as those cannot yet.
    new = tally(classes[seldom], None, size) * (1.1 - trust) + 0.02
    new += trust * tally(classes[rare], None, size)
    novelty = new / (tally(classes, None, size) + 3)
    kind_uses = np.where(np.arange(KINDS) == EDGE, 0, kinds.kind_uses)
    return ClassBigrams(count_follows(classes, size), words, novelty, kind_uses)


def _surprise(evidence: Evidence, kinds: WordClasses, members: Members) -> Float64s:
    of_unit, table = word_surprise(kinds.kind, kinds.uses, kinds.kind_uses), evidence.phrases
    surprise, rows = np.zeros(len(members)), members.rows.copy()
    while (going := rows != ABSENT).any():
        surprise[going] += of_unit[kinds.unit_of[table.last[rows[going]]]]
        rows[going] = table.prefix[rows[going]]
    return surprise
