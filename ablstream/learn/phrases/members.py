"""Choose the hypotheses that become members of classes: those that stand as a phrase alone."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.phrases.chunks import Chunks, Sample
from ablstream.learn.phrases.phrase_boundaries import PhraseBoundaries
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Members:
    """Public phrases, numbered in the order of their rows. Member 0 is the sentence's edge."""

    rows: Int64s
    phrases: list[str]
    chunks: Chunks  # the sample, cut into phrases
    of_chunk: Int32s  # its member, or ABSENT
    utterances: Float64s  # [member]: estimated uses in different utterances of the stream
    traffic: Float64s  # [member]: the same, with repeats

    @classmethod
    def choose(
        cls,
        evidence: Evidence,
        words: WordClasses,
        boundaries: PhraseBoundaries,
        sample: Sample,
        kept: Collection[str],
    ) -> Self:
        """A `kept` phrase needs only to be public."""
        size = len(evidence.phrases)
        chunks = sample.cut(~boundaries.in_text(sample.units))
        chunked, seen = tally(chunks.rows + 1, None, size + 1)[1:], sample.occurrences(size)
        chosen = chunked > 0
        chosen[: len(evidence.words)] = False
        chosen[words.rows] = ~_enclosed(evidence, words, sample, chunks, chosen)
        chosen[_find(evidence, words, kept)] = chosen[EDGE] = True

        rows = np.flatnonzero(chosen)
        number = np.full(size + 1, ABSENT, np.int32)
        number[rows] = np.arange(len(rows))
        of_chunk = np.where(sample.units[chunks.starts] == EDGE, EDGE, number[chunks.rows])

        def uses(totals: Int64s, used: Float64s, seen: Float64s) -> Float64s:
            """The stream's count, times the share of the sample's that stand as a phrase."""
            shares = np.where(seen[rows] > 0, used[rows] / seen[rows].clip(1e-9), 1.0)
            return shares * totals[rows].astype(float)

        said = sample.traffic[sample.sentences.sentence_of[chunks.starts]]
        busy = tally(chunks.rows + 1, said, size + 1)
        traffic = uses(evidence.counts, busy[1:], sample.occurrences(size, sample.traffic))
        utterances = uses(evidence.utterances, chunked, seen)
        return cls(rows, spell_rows(evidence, rows), chunks, of_chunk, utterances, traffic)

    def __len__(self) -> int:
        return len(self.rows)


def spell_rows(evidence: Evidence, rows: Int64s) -> list[str]:
    table, words = evidence.phrases, evidence.words
    phrases = [words[word] for word in table.last[rows].tolist()]
    prefixes = table.prefix[rows]
    while len(longer := np.flatnonzero(prefixes != ABSENT)):
        for index, word in zip(longer.tolist(), table.last[prefixes[longer]].tolist(), strict=True):
            phrases[index] = f"{words[word]} {phrases[index]}"
        prefixes[longer] = table.prefix[prefixes[longer]]
    return phrases


def _find(evidence: Evidence, words: WordClasses, phrases: Collection[str]) -> Int32s:
    """The rows of those that are public."""
    if not phrases:
        return np.zeros(0, np.int32)
    numbered = Sentences.from_words(phrase.split(" ") for phrase in phrases)
    row_of = dict(zip(words.words, words.rows.tolist(), strict=True))
    text = np.array([row_of.get(word, ABSENT) for word in numbered.words], np.int32)[numbered.text]
    spans = evidence.phrases.find_spans(text, numbered.lengths.max())
    rows = spans[numbered.starts[:-1], numbered.lengths - 1]
    return rows[(rows != ABSENT) & evidence.public[rows]]


def _enclosed(
    evidence: Evidence, words: WordClasses, sample: Sample, chunks: Chunks, chosen: Bools
) -> Bools:
    """Which public words occur only inside longer members, as "francisco" may."""
    table, inside = evidence.phrases, np.zeros(len(evidence.words))
    rows = np.flatnonzero(chosen)
    counts = evidence.counts[rows]
    while len(rows):
        inside += tally(table.last[rows], counts, len(inside))
        longer = table.prefix[rows] != ABSENT
        rows, counts = table.prefix[rows[longer]], counts[longer]
    loose = np.repeat((chunks.rows == ABSENT) | ~chosen[chunks.rows], chunks.lengths)
    inside[sample.sentences.text[loose]] = 0
    return inside[words.rows] >= evidence.counts[words.rows]
