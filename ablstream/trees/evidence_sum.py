"""Add up evidence from different parts of a stream. Thresholds apply only to the sum."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csr_array

from ablstream.arrays import Bools, Hashes, Int32s, Int64s, distinct
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.privacy import clears_codes, is_public, unite_voices
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence, Witnesses
from ablstream.trees.gathering import commonest
from ablstream.trees.public_nodes import crowd_witnesses, utterance_voices
from ablstream.trees.vocabulary import Vocabulary, public_first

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
    vocabulary = Vocabulary()
    words = [vocabulary.learn(part.words) for part in parts]  # where each part's words went
    for part, own in zip(parts, words, strict=True):
        vocabulary.count(part.words, own, part.counts[: len(own)])
    spellings = vocabulary.words
    phrases, rows = _unite([part.phrases for part in parts], words, len(spellings))
    counts, utterances, most = np.zeros((3, len(phrases)), np.int64)
    heard = np.zeros(len(phrases), bool)  # by enough voices
    for part, own in zip(parts, rows, strict=True):
        np.add.at(counts, own, part.counts)
        np.add.at(utterances, own, part.utterances)
        np.maximum.at(most, own, part.utterances)
        heard[own[part.public]] = True

    def neighbours(matrices: list[csr_array]) -> csr_array:
        row = np.concatenate(
            [r.repeat(np.diff(m.indptr)) for m, r in zip(matrices, rows, strict=True)]
        )
        word = np.concatenate([w[m.indices] for m, w in zip(matrices, words, strict=True)])
        data = np.concatenate([m.data for m in matrices])
        return coo_array((data, (row, word)), (len(phrases), len(spellings))).tocsr()

    witnesses = _unite_witnesses([part.witnesses for part in parts], rows, heard)
    voices = np.bincount(witnesses.rows, minlength=len(phrases))
    utterances = np.where(heard, utterances, np.maximum(voices, most))
    heard |= is_public(voices)
    heard[witnesses.rows[is_public(1, witnesses.repeats)]] = True

    pooled, hashes = _unite_samples(parts, spellings, words)
    utterances[0] -= sum(len(part.sample) for part in parts) - len(pooled)
    # Parts may share utterances, so a code's are counted in the samples, which can only miss some.
    holds_code = phrases.holding(codes := vocabulary.codes)
    unsure = ~clears_codes(holds_code, most)
    utterances[unsure] = np.maximum(most, _utterances_with(codes, pooled, phrases))[unsure]
    public = heard & clears_codes(holds_code, utterances)
    kept = witnesses.take(~heard[witnesses.rows])
    waiting = crowd_witnesses(np.flatnonzero(heard & ~public))
    return Evidence(
        phrases=phrases,
        counts=counts,
        utterances=utterances,
        public=public,
        left=neighbours([part.left for part in parts]),
        right=neighbours([part.right for part in parts]),
        witnesses=Witnesses.concatenate(kept, waiting),
        sample=pooled,
        sample_hashes=hashes,
        sample_threshold=max(part.sample_threshold for part in parts),
    ).sampled()


def _unite_samples(
    parts: Sequence[Evidence], spellings: list[str], words: list[Int32s]
) -> tuple[Sentences, Hashes]:
    """Each sentence once, with its weights added up and its voices united."""
    samples = [part.sample for part in parts]
    text = np.concatenate([own[sample.text] for sample, own in zip(samples, words, strict=True)])
    pooled = Sentences(spellings, text, np.concatenate([sample.weights for sample in samples]))
    all_hashes = np.concatenate([part.sample_hashes for part in parts])
    hashes, first, same = np.unique(all_hashes, return_index=True, return_inverse=True)
    weights, voices = np.zeros(len(hashes), np.int64), None
    np.add.at(weights, same, pooled.weights)
    if any(sample.voices is not None for sample in samples):
        each = [
            utterance_voices(part.sample_hashes, s.weights) if s.voices is None else s.voices
            for part, s in zip(parts, samples, strict=True)
        ]
        voices = unite_voices(np.concatenate(each), same, len(hashes))
    return replace(pooled.take(first), weights=weights, voices=voices), hashes


def _utterances_with(marked: Bools, sample: Sentences, phrases: PhraseTable) -> Int64s:
    """For each row, how many of the sentences that hold a marked word hold the row too."""
    some = sample.take(np.flatnonzero(sample.holding(marked)))
    spans = phrases.find_spans(some.text, len(phrases.levels))
    places, lengths = np.nonzero(spans != ABSENT)
    pairs = distinct(some.sentence_of[places] * len(phrases) + spans[places, lengths])
    return np.bincount(pairs % len(phrases), minlength=len(phrases))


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
    every = Witnesses.concatenate(*moved)
    every = every.take(~public[every.rows])
    every = every.take(np.lexsort((every.utterances, every.rows)))
    new = np.ones(len(every.rows), bool)
    new[1:] = (np.diff(every.rows) != 0) | (np.diff(every.utterances) != 0)
    firsts = np.flatnonzero(new)
    return every.take(firsts)._replace(repeats=np.add.reduceat(every.repeats, firsts))


def _prune(evidence: Evidence, rare: bool) -> Evidence:
    """The rows that there is room for, with the public words moved to the front."""
    table, sample, vocabulary = evidence.phrases, evidence.sample, len(evidence.words)
    kept = [public_first(sample.words, evidence.public[:vocabulary])]
    moved = np.full(len(table) + 1, ABSENT, np.int32)  # the extra entry keeps ABSENT as it is
    moved[kept[0]] = np.arange(vocabulary)
    for level in table.levels[1:]:
        is_open = (moved[table.prefix[level]] != ABSENT) & (evidence.public[level] | rare)
        rows = level.start + np.flatnonzero(is_open).astype(np.int32)
        keys = moved[table.prefix[rows]].astype(np.int64) * vocabulary + moved[table.last[rows]]
        rows = rows[np.argsort(keys)]
        rows = rows[commonest(evidence.utterances[rows], evidence.public[rows])]
        moved[rows] = sum(map(len, kept)) + np.arange(len(rows))
        kept.append(rows)
    rows = np.concatenate(kept)

    def neighbours(matrix: csr_array) -> csr_array:
        some = matrix[rows]
        return csr_array((some.data, moved[some.indices], some.indptr), some.shape).sorted_indices()

    witnesses = evidence.witnesses._replace(rows=moved[evidence.witnesses.rows])
    words = [sample.words[number] for number in kept[0].tolist()]
    return replace(
        evidence,
        phrases=PhraseTable(moved[table.prefix[rows]], moved[table.last[rows]]),
        counts=evidence.counts[rows],
        utterances=evidence.utterances[rows],
        public=evidence.public[rows],
        left=neighbours(evidence.left),
        right=neighbours(evidence.right),
        witnesses=witnesses.take(witnesses.rows != ABSENT),
        sample=replace(sample, words=words, text=moved[sample.text]),
    )
