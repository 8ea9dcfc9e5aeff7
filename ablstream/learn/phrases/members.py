"""Choose the hypotheses that become members of classes: those that stand as a phrase alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.phrases.phrase_boundaries import PhraseBoundaries
from ablstream.learn.sample import Chunks, Sample
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence

_WELL_SAMPLED = 10


@dataclass(frozen=True, eq=False)
class Members:
    """Public phrases, numbered in the order of their rows. Member 0 is the sentence's edge."""

    rows: Int64s
    phrases: list[str]
    number: Int32s  # [row]: the member, or ABSENT. Index ABSENT holds ABSENT too
    sampled: Bools  # the sample holds it as a chunk often enough to judge it by
    pairs: csr_array  # [member, next member] in the whole stream; one more stands for rare words

    @classmethod
    def choose(
        cls,
        evidence: Evidence,
        kinds: WordClasses,
        joins: PhraseBoundaries,
        sample: Sample,
        chunks: Chunks,
        published: Iterable[str],
    ) -> Self:
        size, words = len(evidence.phrases), len(evidence.words)
        chunked = np.bincount(chunks.rows[chunks.rows != ABSENT], minlength=size)
        seen = sample.occurrences(size, np.ones(len(sample.units)))
        chosen = (chunked >= 2) | ((chunked == 1) & (seen <= 2))
        if sample.scale > 1:
            chosen[_standing_alone(evidence, kinds, joins, seen < 3)] = True
        chosen[_still_joined(evidence, kinds, joins, published)] = True
        chosen[:words] = False
        chosen[kinds.rows] = ~_enclosed(evidence, kinds, sample, chunks, chosen)
        chosen[EDGE] = True
        rows = np.flatnonzero(chosen)
        number = np.full(size + 1, ABSENT, np.int32)
        number[rows] = np.arange(len(rows))
        sampled = chunked[rows] >= np.minimum(_WELL_SAMPLED, 0.3 * evidence.utterances[rows])
        phrases = spell_rows(evidence, rows)
        return cls(rows, phrases, number, sampled, _pairs(evidence, kinds, rows, number))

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


def _standing_alone(
    evidence: Evidence, kinds: WordClasses, joins: PhraseBoundaries, wanted: Bools
) -> Int64s:
    """Longer phrases that are joined throughout, and mostly not to their neighbours."""
    table, unit_of = evidence.phrases, kinds.unit_of
    first = np.zeros(len(table), np.int32)  # the first word of a phrase that is joined throughout
    first[kinds.rows] = kinds.rows
    for level in table.levels[1:]:
        rows = level.start + np.flatnonzero(first[table.prefix[level]])
        prefixes = table.prefix[rows]
        joined = joins.between(unit_of[table.last[prefixes]], unit_of[table.last[rows]])
        first[rows[joined]] = first[prefixes[joined]]
    rows = np.flatnonzero((first > 0) & wanted & evidence.public & (table.prefix != ABSENT))
    left, right = evidence.left[rows].tocoo(), evidence.right[rows].tocoo()
    left_joined = joins.between(unit_of[left.col], unit_of[first[rows]][left.row])
    right_joined = joins.between(unit_of[table.last[rows]][right.row], unit_of[right.col])
    attached = tally(left.row, left.data * left_joined, len(rows))
    attached += tally(right.row, right.data * right_joined, len(rows))
    return rows[attached < 0.5 * evidence.utterances[rows]]


def _still_joined(
    evidence: Evidence, kinds: WordClasses, joins: PhraseBoundaries, published: Iterable[str]
) -> Int32s:
    """The longer phrases of the last snapshot that are still public, and nearly joined."""
    phrases = Sentences.from_words(phrase.split(" ") for phrase in published if " " in phrase)
    row_of = dict(zip(kinds.words, kinds.rows.tolist(), strict=True))
    text = np.array([row_of.get(word, ABSENT) for word in phrases.words], np.int32)[phrases.text]
    if not len(phrases):
        return text
    units, starts = kinds.unit_of[text], phrases.starts[:-1]
    loose = ~joins.nearly_between(units, np.roll(units, -1))
    spans = evidence.phrases.find_spans(text, phrases.lengths.max())
    rows = spans[starts, phrases.lengths - 1]
    # The gaps on both sides of each boundary are loose.
    whole = (
        np.add.reduceat(loose | (text == EDGE) | (np.roll(text, -1) == EDGE), starts, dtype=int)
        == 2
    )
    return rows[whole & (rows != ABSENT) & evidence.public[rows]]


def _enclosed(
    evidence: Evidence, kinds: WordClasses, sample: Sample, chunks: Chunks, chosen: Bools
) -> Bools:
    """Which public words occur only inside longer members, as "francisco" may."""
    table, inside = evidence.phrases, np.zeros(len(evidence.words))
    rows = np.flatnonzero(chosen)
    counts = evidence.counts[rows]
    while len(rows):
        np.add.at(inside, table.last[rows], counts)
        longer = table.prefix[rows] != ABSENT
        rows, counts = table.prefix[rows[longer]], counts[longer]
    loose = np.repeat((chunks.rows == ABSENT) | ~chosen[chunks.rows], chunks.lengths)
    inside[sample.sentences.text[loose]] = 0
    return inside[kinds.rows] >= evidence.counts[kinds.rows]


def _pairs(evidence: Evidence, kinds: WordClasses, rows: Int64s, number: Int32s) -> csr_array:
    """Words beside words, and beside longer members, straight from the trees."""
    member_of = np.full(len(kinds.kind), len(rows), np.int32)
    member_of[: len(kinds.rows)] = number[kinds.rows]
    single = int(np.searchsorted(rows, len(evidence.words)))
    words = kinds.pairs.tocoo()
    left, right = evidence.left[rows[single:]].tocoo(), evidence.right[rows[single:]].tocoo()
    before, after = member_of[kinds.unit_of[left.col]], member_of[kinds.unit_of[right.col]]
    first = np.concatenate([member_of[words.row], before, right.row + single])
    second = np.concatenate([member_of[words.col], left.row + single, after])
    counts = np.concatenate([words.data, left.data, right.data])
    # A run of rare words is read as one phrase.
    kept = (first != ABSENT) & (second != ABSENT) & (np.minimum(first, second) < len(rows))
    return count_pairs(first[kept], second[kept], counts[kept], len(rows) + 1)
