"""Alignment by edit distance (Wagner and Fischer 1974), over all pairs of sentences.

Inserting or deleting a word costs 1 and replacing one costs 2, so the cheapest edit links a longest
common subsequence. With `biased`, linking word i of n to word j of m is not free but costs
|i/n - j/m| (n + m) / 2. The unequal parts between two links become hypotheses of one type.

Time is quadratic in the number of distinct sentences. The result does not depend on the threads.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from threading import get_ident

import numpy as np

from ablstream.abl.disjoint_sets import join, join_pairs
from ablstream.abl.key_numbers import KeyNumbers
from ablstream.arrays import Int32s, Int64s, kernel, ranges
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
    if not len(sentences):
        return iter(())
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
    whole = (first_cells[1:] - 1 - distinct.lengths).astype(np.int32)
    join_pairs(roots, whole[:-1], whole[1:])
    partners[whole] = -1  # they come first, and so are given SENTENCE_TYPE
    return _list_hypotheses(sentences, first_cells[originals], roots, partners)


def _list_hypotheses(
    sentences: Sentences, first_cells: Int64s, roots: Int32s, partners: Int32s
) -> Iterator[TypedSpans]:
    types, sizes = KeyNumbers(), span_counts(sentences.lengths)
    ends, starts = np.tril_indices(int(sentences.lengths.max()) + 1)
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
    size, side = int(first_cells[-1]), int(sentences.lengths.max()) + 1
    tasks = batches((sentences.lengths + 1) * sentences.starts[:-1], _TASK_COST)
    threads = min(os.cpu_count() or 1, MAX_SPANS // size)
    of_threads: dict[int, tuple[Int32s, Int32s]] = defaultdict(
        lambda: (np.arange(size, dtype=np.int32), np.full(size, _UNSEEN, np.int32))
    )

    def run(later: Int64s) -> int:
        last_seen = np.full((2, len(sentences.words)), -1, np.int32)
        scratch = last_seen, np.empty((2, side), np.int64), np.zeros((side, side), np.int64)
        text, starts, results = sentences.text, sentences.starts, of_threads[get_ident()]
        _align_pairs(text, starts, first_cells, later, biased, empty, *scratch, *results)
        return int(later.sum())

    total = len(sentences) * (len(sentences) - 1) // 2
    report(0, total)
    with ThreadPoolExecutor(threads) as pool:
        for done in accumulate(pool.map(run, tasks)):  # leaving it cancels the other tasks
            report(done, total)
    (parents, partners), *others = of_threads.values()
    for more_parents, more_partners in others:
        join_pairs(parents, np.arange(size, dtype=np.int32), more_parents)
        np.minimum(partners, more_partners, out=partners)
    return parents, partners


@kernel
def _align_pairs(
    text: Int32s,
    starts: Int64s,
    first_cells: Int64s,
    later: Int64s,
    biased: bool,
    empty: bool,
    last_seen: Int32s,
    shared: Int64s,
    savings: Int64s,
    parents: Int32s,
    partners: Int32s,
) -> None:
    """Align each sentence of `later` (b, of m words) with every one before it (a, of n words).

    A word that the other sentence lacks can only be deleted, so the table is filled for the shared
    words alone. It holds what links save on deleting every word, in units of 1 / 2nm to stay exact.

    `last_seen` (2, words) starts as -1, `shared` is (2, longest + 1), and `savings`
    (longest + 1, longest + 1) starts as 0. Unsigned indices skip the test for negative ones.
    """
    one = np.uint64(1)
    for b in later:
        b_start, m = starts[b], starts[b + 1] - starts[b] - 1
        for position in range(b_start, b_start + m):
            last_seen[1, text[position]] = b
        for a in range(b):
            a_start, n = starts[a], starts[a + 1] - starts[a] - 1
            rows = columns = np.uint64(0)
            for i in range(n):
                word = np.uint64(text[np.uint64(a_start + i)])
                last_seen[0, word] = a
                shared[0, rows] = i
                rows += np.uint64(last_seen[1, word] == b)
            if not rows:
                continue
            for j in range(m):
                shared[1, columns] = j
                columns += np.uint64(last_seen[0, np.uint64(text[np.uint64(b_start + j)])] == a)

            bias = n + m if biased else 0
            for row in range(rows):
                i, best = shared[0, row], 0
                a_word = text[np.uint64(a_start + i)]
                for column in range(columns):
                    j = shared[1, column]
                    saving = 4 * n * m - abs(i * m - j * n) * bias
                    linked = savings[row, column] + saving * (
                        a_word == text[np.uint64(b_start + j)]
                    )
                    best = max(best, linked, savings[row, column + one])
                    savings[row + one, column + one] = best

            a_end, b_end = n, m
            while True:
                # Go back to the previous link, or to the start of both sentences.
                saved = savings[rows, columns]
                i = j = -1
                if saved:
                    while savings[rows - one, columns] == saved:
                        rows -= one
                    while savings[rows, columns - one] == saved:
                        columns -= one
                    rows, columns = rows - one, columns - one
                    i, j = shared[0, rows], shared[1, columns]
                in_a, in_b = i + 1 < a_end, j + 1 < b_end
                if in_a or in_b:
                    a_cell = first_cells[a] + (a_end * (a_end + 1) >> 1) + i + 1
                    b_cell = first_cells[b] + (b_end * (b_end + 1) >> 1) + j + 1
                    if empty or in_a:
                        partners[a_cell] = min(partners[a_cell], b)
                    if empty or in_b:
                        partners[b_cell] = min(partners[b_cell], a)
                    if (empty or (in_a and in_b)) and parents[a_cell] != parents[b_cell]:
                        join(parents, a_cell, b_cell)
                if not saved:
                    break
                a_end, b_end = i, j
