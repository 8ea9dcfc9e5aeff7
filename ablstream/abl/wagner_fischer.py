"""The compiled loop of `edit_distance`.

A word that the other sentence lacks can only be deleted, so the table is filled for the shared
words alone. It holds what links save on deleting every word, in units of 1 / 2nm to stay exact.
"""

import numpy as np

from ablstream.abl.disjoint_sets import join
from ablstream.arrays import Int32s, Int64s, kernel


@kernel
def align_pairs(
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
