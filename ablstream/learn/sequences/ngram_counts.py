"""The public n-grams with their counts, from the two trees.

The suffix tree gives a phrase's followers, and so where it ends an utterance or comes before a
rare word. The prefix tree gives the same on its left. Only an n-gram with a rare word inside, or
with such an edge on both sides, is counted in the sample.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, grouped, tally
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN
from ablstream.grammar.sequences.tuning import MOST_NGRAMS, ORDER
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import PUBLIC_UTTERANCES, vouch
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.trees.evidence import Evidence


@dataclass(frozen=True, eq=False)
class NgramCounts:
    words: list[str]
    numbers: Int32s  # [word of the evidence]
    table: NgramTable
    counts: Float64s  # [row]: in different utterances
    repeats: Float64s  # [row]: further uses, in utterances that are public by their repeats
    kept: Bools  # [row]: still public, after `without`

    def without(self, sentences: Sentences) -> Self:
        """As if each of these had been said once less."""
        rows = _rows_ending(self.table, self.numbers[sentences.text])
        held = tally(rows[rows != ABSENT], None, len(self.table))
        counts = self.counts - held * (self.counts > held)
        kept = (held == 0) | (self.counts - held >= PUBLIC_UTTERANCES) | (self.repeats > 0)
        kept[: len(RESERVED)] = True
        numbers = np.where(kept[self.numbers], self.numbers, np.int32(UNKNOWN))
        return replace(self, numbers=numbers, counts=counts, kept=self.table.closed(kept))


def count_ngrams(evidence: Evidence) -> NgramCounts:
    sample, size = evidence.draw.sentences, len(evidence.words)
    public = sorted(np.flatnonzero(evidence.public[1:size]) + 1, key=evidence.words.__getitem__)
    words = [*RESERVED, *(evidence.words[word] for word in public)]
    numbers = np.full(size, UNKNOWN, np.int32)
    numbers[BOUNDARY], numbers[public] = BOUNDARY, np.arange(len(RESERVED), len(words))

    text = numbers[sample.text]
    table = NgramTable.of_words(len(words))
    counts = tally(numbers, evidence.utterances[:size] * (numbers != BOUNDARY), len(words))
    counts[BOUNDARY] = evidence.right[:size, [BOUNDARY]].sum()
    scale = max(counts.sum() / max(len(text), 1), 1.0)
    ending = text.astype(np.int64)
    for from_trees, tree_counts in _tree_ngrams(evidence, numbers):
        before = _histories(ending, text, first=len(table) == len(words))
        places = np.flatnonzero(before != ABSENT)
        seen, groups = grouped(before[places] * len(words) + text[places])
        seen = table.key(*np.divmod(seen, len(words)))
        edged = _has_edge(table, seen)[groups]
        vouched = vouch(sample, sample.sentence_of[places[edged]], groups[edged], len(seen))

        prefix = from_trees[:, 0].astype(np.int64)
        for column in from_trees.T[1:-1]:
            prefix = table.extend(prefix, column)
        keys = np.concatenate([table.key(prefix, from_trees[:, -1]), seen[vouched]])
        keys, first = np.unique(keys, return_index=True)  # the trees' count, where both have one
        found = np.concatenate([tree_counts, scale * np.bincount(groups)[vouched]])[first]
        chosen = _commonest(table, keys, found.astype(float))
        table = NgramTable.from_keys(np.concatenate([table.keys, keys[chosen]]))
        counts = np.concatenate([counts, found[chosen]])
        ending = np.full(len(text), ABSENT)
        ending[places] = table.extend(seen >> 32, seen.astype(np.int32))[groups]

    each = np.arange(len(sample))
    repeated = sample.take(np.flatnonzero(vouch(sample, each, each, len(sample))))
    rows = _rows_ending(table, numbers[repeated.text])
    extra = np.broadcast_to(np.repeat(repeated.weights - 1, repeated.lengths + 1), rows.shape)
    repeats = tally(rows[rows != ABSENT], extra[rows != ABSENT], len(table))
    return NgramCounts(words, numbers, table, counts, repeats, np.ones(len(table), bool))


def _tree_ngrams(evidence: Evidence, numbers: Int32s) -> list[tuple[Int32s, Float64s]]:
    """For each length from 2: n-grams as rows of words, and their counts."""
    phrases, edges = evidence.phrases, np.column_stack([numbers == BOUNDARY, numbers == UNKNOWN])

    def public(length: int) -> tuple[Int64s, Int32s]:
        rows = np.flatnonzero(evidence.public[1:] & (phrases.lengths[1:] == length)) + 1
        spelled, part = np.empty((len(rows), length), np.int32), rows.astype(np.int32)
        for place in reversed(range(length)):
            spelled[:, place], part = numbers[phrases.last[part]], phrases.prefix[part]
        return rows, spelled

    levels = []
    rows, spelled = public(1)
    for length in range(2, ORDER + 1):
        ngrams, counts = [], []
        for neighbours, place in ((evidence.left, 0), (evidence.right, length - 1)):
            beside = neighbours[rows] @ edges.astype(np.int32)
            inner, edge = np.nonzero(beside >= PUBLIC_UTTERANCES)
            ngrams.append(np.insert(spelled[inner], place, edge, axis=1))
            counts.append(beside[inner, edge])
        rows, spelled = public(length)
        found = np.concatenate([*counts, evidence.utterances[rows]], dtype=float)
        levels.append((np.concatenate([*ngrams, spelled]), found))
    return levels


def _has_edge(table: NgramTable, keys: Int64s) -> Bools:
    """Whether each n-gram holds a boundary or a rare word."""
    edged = table.holding(np.arange(len(table)) <= UNKNOWN)
    return edged[keys >> 32] | (keys.astype(np.int32) <= UNKNOWN)


def _commonest(table: NgramTable, keys: Int64s, counts: Float64s) -> Int64s:
    """The n-grams that there is room for, of those whose prefix and suffix are in the table."""
    prefix, last = keys >> 32, keys.astype(np.int32)
    whole = (prefix != ABSENT) & (
        (prefix < table.levels[0].stop) | (table.extend(table.suffix[prefix], last) != ABSENT)
    )
    if np.count_nonzero(whole) > MOST_NGRAMS:
        whole &= counts > np.partition(counts[whole], -MOST_NGRAMS)[-MOST_NGRAMS]
    return np.flatnonzero(whole)


def _histories(ending: Int64s, text: Int32s, first: bool) -> Int64s:
    """The n-gram before each position. Only the boundary alone reaches across sentences."""
    return np.roll(ending if first else np.where(text == BOUNDARY, ABSENT, ending), 1)


def _rows_ending(table: NgramTable, text: Int32s) -> Int64s:
    """[length - 1, position]: the n-gram that ends there, or ABSENT."""
    rows = [text.astype(np.int64)]
    while len(rows) < ORDER:
        rows.append(table.extend(_histories(rows[-1], text, len(rows) == 1), text))
    return np.array(rows)
