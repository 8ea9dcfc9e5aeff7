"""A trie of n-grams, with links to their suffixes."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, are_among, distinct
from ablstream.text.phrase_table import ABSENT, PhraseTable


class NgramTable(PhraseTable):
    """Holds the first and the last n - 1 words of each of its n-grams too."""

    @cached_property
    def keys(self) -> Int64s:
        return self.key(self.prefix, self.last)

    @staticmethod
    def key(prefix: Any, last: Any) -> Int64s:
        return (np.asarray(prefix, np.int64) << 32) + np.asarray(last, np.int64)

    @classmethod
    def from_keys(cls, keys: Int64s) -> Self:
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32))

    @classmethod
    def of_words(cls, count: int) -> Self:
        return cls.from_keys(cls.key(ABSENT, np.arange(count)))

    def extend(self, rows: Any, words: Any) -> Int64s:
        """The row of each n-gram with a word added, or ABSENT."""
        keys = self.key(rows, words)
        found = np.searchsorted(self.keys, keys).clip(max=len(self) - 1)
        return np.where((self.keys[found] == keys) & (rows != ABSENT), found, ABSENT)

    @cached_property
    def suffix(self) -> Int32s:
        """The row of each n-gram without its first word."""
        suffix = np.full(len(self), ABSENT, np.int32)
        for length, level in enumerate(self.levels[1:], 2):
            last = self.last[level]
            suffix[level] = last if length == 2 else self.extend(suffix[self.prefix[level]], last)
        return suffix

    def closed(self, kept: Bools) -> Bools:
        """The rows marked whose every part is marked too."""
        kept = kept.copy()
        for level in self.levels[1:]:
            kept[level] &= kept[self.prefix[level]] & kept[self.suffix[level]]
        return kept

    def with_bigrams(self, words: int, firsts: Any, seconds: Any) -> tuple[Self, Int64s]:
        """With this many words in all, and these bigrams. Also the new row of each old one."""
        known = self.levels[0].stop
        bigrams = distinct(self.key(firsts, seconds))
        fresh = bigrams[~are_among(bigrams, self.keys)]
        fresh = np.concatenate([self.key(ABSENT, np.arange(known, words)), fresh])
        places = np.searchsorted(self.keys, fresh)
        moved = np.arange(len(self)) + np.bincount(places, minlength=len(self) + 1).cumsum()[:-1]
        keys = self.key(np.append(moved, ABSENT)[self.prefix], self.last)
        return self.from_keys(np.insert(keys, places, fresh)), moved
