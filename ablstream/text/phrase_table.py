"""A frozen trie of phrases over numbered words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Int32s, kernel

ABSENT = -1

# Each row's first extension; and a word and a row for each slot. The extensions of a row are hashed
# by their last words into twice as many slots, which start at twice the first of them.
Trie = tuple[Int32s, Int32s]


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
    def trie(self) -> Trie:
        """For `extension`."""
        trie = self.first_extension, np.full((2 * len(self), 2), ABSENT, np.int32)
        _hash_rows(self.prefix, self.last, trie)
        return trie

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

    @cached_property
    def first(self) -> Int32s:
        """Each row's first word."""
        first = self.last.copy()
        for level in self.levels[1:]:
            first[level] = first[self.prefix[level]]
        return first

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

        Boundaries, and numbers that are no words of the table, are in no phrase.
        """
        rows = np.empty((len(text), longest), np.int32)
        fill_spans(self.trie, text, longest, rows)
        return rows

    def keep(self, kept: Bools) -> Self:
        """The rows marked, with words renumbered to match. Their words and prefixes must be too."""
        renumbered = np.append(np.cumsum(kept) - 1, ABSENT).astype(np.int32)
        return type(self)(renumbered[self.prefix[kept]], renumbered[self.last[kept]])


@kernel
def extension(trie: Trie, row: int, word: int) -> int:
    """The row of a phrase with one more word, or ABSENT."""
    first, slots = trie
    if first[np.uint64(row)] == first[np.uint64(row + 1)]:
        return ABSENT
    return int(slots[_slot_of(trie, row, word), 1])


@kernel
def _slot_of(trie: Trie, row: int, word: int) -> np.uint64:
    first, slots = trie
    low, high = 2 * first[np.uint64(row)], 2 * first[np.uint64(row + 1)]
    slot = low + ((word * 0x9E3779B1 & 0xFFFFFFFF) * (high - low) >> 32)
    while (slots[np.uint64(slot), 0] != word) & (slots[np.uint64(slot), 1] != ABSENT):
        slot = slot + 1 if slot + 1 < high else low
    return np.uint64(slot)


@kernel
def _hash_rows(prefix: Int32s, last: Int32s, trie: Trie) -> None:
    for row in range(len(last)):
        if prefix[row] != ABSENT:
            slot = _slot_of(trie, prefix[row], last[row])
            trie[1][slot, 0], trie[1][slot, 1] = last[row], row


@kernel
def fill_spans(trie: Trie, text: Int32s, longest: int, rows: Int32s) -> None:
    """See `find_spans`. A length at a time, so that the look-ups do not wait for each other."""
    for start in range(len(text)):
        rows[start, 0] = text[start] if 0 < text[start] < trie[0][0] else ABSENT
        for offset in range(1, longest):
            rows[start, offset] = ABSENT
    for offset in range(1, longest):
        found = False
        for start in range(len(text) - offset):
            if rows[start, offset - 1] != ABSENT:
                row = extension(trie, rows[start, offset - 1], text[np.uint64(start + offset)])
                rows[start, offset], found = row, found | (row != ABSENT)
        if not found:
            break
