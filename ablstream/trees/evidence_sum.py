"""Add up evidence from different parts of a stream. Thresholds apply only to the sum."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csr_array

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.privacy import is_public
from ablstream.text.sentences import Sentences, numbering
from ablstream.trees.evidence import Evidence, Witnesses
from ablstream.trees.gathering import commonest
from ablstream.trees.priority_sampling import draw_sample

_ROWS_AT_ONCE = 6_000_000


def sum_evidence(parts: Iterable[Evidence], rare: bool = False) -> Evidence:
    """With `rare`, phrases that a further sum could make public are kept while there is room.

    Parts are added a few at a time, so memory does not grow with their number.
    """
    waiting: list[Evidence] = []
    for part in parts:
        if len(waiting) > 1 and sum(len(each.phrases) for each in waiting) > _ROWS_AT_ONCE:
            waiting = [_prune(_add(waiting), rare=True)]
        waiting.append(part)
    return _prune(_add(waiting), rare)


def _add(parts: Sequence[Evidence]) -> Evidence:
    numbers = numbering()
    words = [np.fromiter(map(numbers.__getitem__, part.words), np.int32) for part in parts]
    phrases, rows = _unite([part.phrases for part in parts], words, len(numbers))
    counts, utterances = np.zeros((2, len(phrases)), np.int64)
    public = np.zeros(len(phrases), bool)
    for part, own in zip(parts, rows, strict=True):
        counts[own] += part.counts
        utterances[own] += part.utterances
        public[own] |= part.public

    def neighbours(matrices: list[csr_array]) -> csr_array:
        row = np.concatenate(
            [r.repeat(np.diff(m.indptr)) for m, r in zip(matrices, rows, strict=True)]
        )
        word = np.concatenate([w[m.indices] for m, w in zip(matrices, words, strict=True)])
        data = np.concatenate([m.data for m in matrices])
        return coo_array((data, (row, word)), (len(phrases), len(numbers))).tocsr()

    witnesses = _unite_witnesses([part.witnesses for part in parts], rows, public)
    different = np.bincount(witnesses.rows, minlength=len(phrases))
    utterances = np.where(public, utterances, different)
    public |= is_public(different)
    public[witnesses.rows[is_public(1, witnesses.repeats)]] = True

    text = np.concatenate([w[part.sample.text] for part, w in zip(parts, words, strict=True)])
    pooled = Sentences(list(numbers), text, np.concatenate([p.sample.weights for p in parts]))
    all_hashes = np.concatenate([part.sample_hashes for part in parts])
    hashes, first, same = np.unique(all_hashes, return_index=True, return_inverse=True)
    weights = np.zeros(len(hashes), np.int64)
    np.add.at(weights, same, pooled.weights)
    distinct = replace(pooled.take(first), weights=weights)
    sample, hashes, threshold = draw_sample(distinct, hashes)
    utterances[0] -= len(pooled) - len(distinct)
    return Evidence(
        phrases=phrases,
        counts=counts,
        utterances=utterances,
        public=public,
        left=neighbours([part.left for part in parts]),
        right=neighbours([part.right for part in parts]),
        witnesses=_select(witnesses, ~public[witnesses.rows]),
        sample=sample,
        sample_hashes=hashes,
        sample_threshold=max(threshold, *(part.sample_threshold for part in parts)),
    )


def _unite(
    tables: list[PhraseTable], words: list[Int32s], vocabulary: int
) -> tuple[PhraseTable, list[Int32s]]:
    """One table with every phrase, and where each table's rows went."""
    rows = [np.resize(own, len(table)) for table, own in zip(tables, words, strict=True)]
    prefix, last = [np.full(vocabulary, ABSENT)], [np.arange(vocabulary)]
    size = vocabulary
    for depth in range(1, max(len(table.levels) for table in tables)):
        levels = [t.levels[depth] if depth < len(t.levels) else slice(0) for t in tables]
        keys = [
            own_rows[table.prefix[level]].astype(np.int64) * vocabulary + own[table.last[level]]
            for table, level, own, own_rows in zip(tables, levels, words, rows, strict=True)
        ]
        united, places = np.unique(np.concatenate(keys), return_inverse=True)
        shares = np.split(places, np.cumsum([len(each) for each in keys])[:-1])
        for own_rows, level, share in zip(rows, levels, shares, strict=True):
            own_rows[level] = size + share
        prefix.append(united // vocabulary)
        last.append(united % vocabulary)
        size += len(united)
    return PhraseTable(*(np.concatenate(a, dtype=np.int32) for a in (prefix, last))), rows


def _unite_witnesses(parts: list[Witnesses], rows: list[Int32s], public: Bools) -> Witnesses:
    """Each utterance once for each phrase, with its repeats added up."""
    moved = [part._replace(rows=own[part.rows]) for part, own in zip(parts, rows, strict=True)]
    every = Witnesses(*map(np.concatenate, zip(*moved, strict=True)))
    every = _select(every, ~public[every.rows])
    every = _select(every, np.lexsort((every.utterances, every.rows)))
    new = np.ones(len(every.rows), bool)
    new[1:] = (np.diff(every.rows) != 0) | (np.diff(every.utterances) != 0)
    firsts = np.flatnonzero(new)
    return _select(every, firsts)._replace(repeats=np.add.reduceat(every.repeats, firsts))


def _prune(evidence: Evidence, rare: bool) -> Evidence:
    table = evidence.phrases
    kept = table.lengths == 1
    for level in table.levels[1:]:
        rows = level.start + np.flatnonzero(
            kept[table.prefix[level]] & (evidence.public[level] | rare)
        )
        kept[rows[commonest(evidence.utterances[rows], evidence.public[rows])]] = True
    witnesses = _select(evidence.witnesses, kept[evidence.witnesses.rows])
    return replace(
        evidence,
        phrases=table.keep(kept),
        counts=evidence.counts[kept],
        utterances=evidence.utterances[kept],
        public=evidence.public[kept],
        left=evidence.left[kept],
        right=evidence.right[kept],
        witnesses=witnesses._replace(rows=np.cumsum(kept, dtype=np.int32)[witnesses.rows] - 1),
    )


def _select(witnesses: Witnesses, chosen: Bools | Int64s) -> Witnesses:
    return Witnesses(
        witnesses.rows[chosen], witnesses.utterances[chosen], witnesses.repeats[chosen]
    )
