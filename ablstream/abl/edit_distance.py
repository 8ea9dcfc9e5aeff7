"""Alignment by edit distance (Wagner and Fischer 1974), over all pairs of sentences.

Inserting or deleting a word costs 1 and replacing one costs 2, so the cheapest edit links a longest
common subsequence. With `biased`, linking word i of n to word j of m is not free but costs
|i/n - j/m| (n + m) / 2. The unequal parts between two links become hypotheses of one type.

Time is quadratic in the number of distinct sentences. The result does not depend on the threads.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np

from ablstream.abl.disjoint_sets import join_pairs
from ablstream.abl.key_numbers import KeyNumbers
from ablstream.abl.wagner_fischer import align_pairs
from ablstream.arrays import Int32s, Int64s, ranges
from ablstream.errors import InputError
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans, batches, span_counts

MAX_SPANS = 100_000_000  # over all threads, each of which keeps 8 bytes for every span
_TASK_COST = 1 << 24  # products of two lengths: a few hundredths of a second
_UNSEEN = np.iinfo(np.int32).max

Report = Callable[[int, int], object]  # told the pairs aligned so far, and the pairs in all


def align_by_edit_distance(
    sentences: Sentences, biased: bool, empty: bool, report: Report
) -> Iterator[TypedSpans]:
    """A sentence's hypotheses are in the order of the first other sentence that gave each."""
    numbers: dict[tuple[str, ...], int] = {}
    originals = np.array([numbers.setdefault(tuple(s), len(numbers)) for s in sentences], np.int64)
    distinct = sentences.take(np.unique(originals, return_index=True)[1])
    # Every span of a distinct sentence has a cell, by end and then by start.
    sizes = span_counts(distinct.lengths)
    first_cells = np.concatenate(([0], np.cumsum(sizes)))
    if first_cells[-1] > MAX_SPANS:
        raise InputError(
            f"edit distance takes at most {MAX_SPANS:,} spans, and these sentences have "
            f"{first_cells[-1]:,}; use a suffix tree method or context"
        )
    roots, partners = _align_all(distinct, first_cells, biased, empty, report)
    whole = first_cells[1:] - 1 - distinct.lengths
    join_pairs(roots, whole[:-1], whole[1:])
    partners[whole] = -1  # they come first, and so are given SENTENCE_TYPE
    return _list_hypotheses(sentences, first_cells[originals], roots, partners)


def _list_hypotheses(
    sentences: Sentences, first_cells: Int64s, roots: Int32s, partners: Int32s
) -> Iterator[TypedSpans]:
    types, sizes = KeyNumbers(), span_counts(sentences.lengths)
    ends, starts = np.tril_indices(int(sentences.lengths.max(initial=0)) + 1)
    for chosen in batches(sizes):
        firsts, counts = first_cells[chosen], sizes[chosen]
        cells = ranges(firsts, counts)
        seen = partners[cells] != _UNSEEN
        cells, owners = cells[seen], np.repeat(np.arange(len(chosen)), counts)[seen]
        cells = cells[np.argsort((owners << 32) + partners[cells], kind="stable")]
        places = cells - firsts[owners]
        yield TypedSpans(
            sentences.take(chosen),
            np.searchsorted(owners, np.arange(len(chosen) + 1)),
            starts[places].astype(np.int32),
            ends[places].astype(np.int32),
            types.number(roots[cells]),
        )


def _align_all(
    sentences: Sentences, first_cells: Int64s, biased: bool, empty: bool, report: Report
) -> tuple[Int32s, Int32s]:
    """For each cell, a forest of those that share its type, and its first partner or _UNSEEN."""
    size, side = int(first_cells[-1]), int(sentences.lengths.max(initial=0)) + 1
    tasks = batches((sentences.lengths + 1) * sentences.starts[:-1], _TASK_COST)
    threads = max(1, min(os.cpu_count() or 1, len(tasks), MAX_SPANS // max(size, 1)))
    idle: SimpleQueue[tuple[Int32s, Int32s]] = SimpleQueue()
    for _ in range(threads):
        idle.put((np.arange(size, dtype=np.int32), np.full(size, _UNSEEN, np.int32)))

    def run(later: Int64s) -> int:
        results = idle.get()
        try:
            scratch = (
                np.full((2, len(sentences.words)), -1, np.int32),
                np.empty((2, side), np.int64),
                np.zeros((side, side), np.int64),
            )
            text, starts = sentences.text, sentences.starts
            align_pairs(text, starts, first_cells, later, biased, empty, *scratch, *results)
        finally:
            idle.put(results)
        return int(later.sum())

    done, total = 0, len(sentences) * (len(sentences) - 1) // 2
    report(done, total)
    pool = ThreadPoolExecutor(threads)
    try:
        for pairs in pool.map(run, tasks):
            report(done := done + pairs, total)
    finally:
        pool.shutdown(cancel_futures=True)
    parents, partners = idle.get()
    while not idle.empty():
        more_parents, more_partners = idle.get()
        join_pairs(parents, np.arange(size, dtype=np.int32), more_parents)
        np.minimum(partners, more_partners, out=partners)
    return parents, partners
