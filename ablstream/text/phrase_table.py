"""A frozen trie of phrases over numbered words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Int32s, find_sorted, kernel

ABSENT = -1


@dataclass(frozen=True, eq=False)
class PhraseTable:
    """Row r is the phrase in row `prefix[r]`, followed by the word `last[r]`.

    Rows are sorted by (prefix, last). So single words come first, with prefix ABSENT and the
    word's number as their row (row 0 is the boundary), and longer phrases follow by length.
    """

    prefix: Int32s
    last: Int32s

    def __len__(self) -> int:
        return len(self.last)

    @cached_property
    def first_extension(self) -> Int32s:
        """Row r is extended by the rows `first_extension[r] : first_extension[r + 1]`."""
        return np.cumsum(np.bincount(self.prefix + 1, minlength=len(self) + 1), dtype=np.int32)

    @cached_property
    def levels(self) -> list[slice]:
        """The rows of one word, of two words, and so on."""
        levels, start = [], 0
        while start < len(self):
            levels.append(slice(start, start := int(self.first_extension[start])))
        return levels

    @cached_property
    def lengths(self) -> Int32s:
        sizes = [level.stop - level.start for level in self.levels]
        return np.repeat(np.arange(1, len(sizes) + 1, dtype=np.int32), sizes)

    def words_of(self, row: int) -> list[int]:
        words = []
        while row != ABSENT:
            words.append(int(self.last[row]))
            row = self.prefix[row]
        return words[::-1]

    def holding(self, marked: Bools) -> Bools:
        """Which rows hold any of the marked words."""
        holds = marked[self.last]
        for level in self.levels[1:]:
            holds[level] |= holds[self.prefix[level]]
        return holds

    def find_spans(self, text: Int32s, longest: int) -> Int32s:
        """`result[i, n - 1]` is the row of `text[i : i + n]`, or ABSENT.

        Words below 1 (boundaries, unknown words) are in no phrase.
        """
        rows = np.full((len(text), longest), ABSENT, np.int32)
        _find_spans(self.first_extension, self.last, text, rows)
        return rows

    def keep(self, kept: Bools) -> Self:
        """The rows marked, with words renumbered to match. Their words and prefixes must be too."""
        renumbered = np.append(np.cumsum(kept) - 1, ABSENT).astype(np.int32)
        return type(self)(renumbered[self.prefix[kept]], renumbered[self.last[kept]])


@kernel
def _find_spans(first_extension: Int32s, last: Int32s, text: Int32s, rows: Int32s) -> None:
    for start in range(len(text)):
        row = text[start]
        if row < 1:
            continue
        rows[start, 0] = row
        for offset in range(1, min(rows.shape[1], len(text) - start)):
            word = text[start + offset]
            row = find_sorted(last, first_extension[row], first_extension[row + 1], word)
            if row == ABSENT:
                break
            rows[start, offset] = row
