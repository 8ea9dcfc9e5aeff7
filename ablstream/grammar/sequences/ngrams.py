"""A backoff n-gram model, as an ARPA file holds one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Annotated, Any, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Records, kernel, ranges, tally
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.tuning import ORDER
from ablstream.stored_arrays import Array, Stored, require, within
from ablstream.text.phrase_table import ABSENT, Trie, extension

# Word 0 is the boundary: the start in a history, and the end when it is predicted.
UNKNOWN = 1  # any word that is not public
RESERVED = ["", " "]  # their spellings, which no word has
STEPS = 100  # of a stored cost, to the nat
MOST_COST = 50 * STEPS
_LEAST = 1e-6  # the least probability that a history leaves to the words that it does not list

Bigrams = tuple[Int32s, Int32s, Float64s]  # first words, second words and chances
# The n-grams; each row's suffix, and its longest suffix that has extensions; and the logs of its
# chance and backoff weight.
Automaton = tuple[Trie, Int32s, Float32s]


@dataclass
class _StoredNgrams(Stored):
    """The rows after the words are given by their last words, and each row's extensions."""

    words: list[str]  # without the reserved ones
    extensions: Annotated[Records, Array("extended row", below=np.inf)]
    last: Annotated[Int32s, Array("longer row")]
    costs: Annotated[Int32s, Array("row", below=MOST_COST + 1)]


@dataclass(frozen=True, eq=False)
class Ngrams(Stored):
    """Backoff weights are derived, so the model stays normalised whatever is taken out."""

    words: list[str]
    table: NgramTable
    costs: Int32s  # [row]: of its last word, after the others

    @classmethod
    def from_chances(cls, words: list[str], table: NgramTable, chances: Float64s) -> Self:
        # Chances are rounded down, so that those after a history never add up to more than 1.
        costs = np.ceil(-STEPS * np.log(chances.clip(1e-12, 1)) - 1e-6)
        return cls(words, table, costs.astype(np.int32))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def number(self, words: list[str]) -> Int32s:
        return np.fromiter(map(self.numbers.get, words, repeat(UNKNOWN)), np.int32, len(words))

    @cached_property
    def chances(self) -> Float64s:
        chances = np.exp(self.costs / -STEPS)
        totals = tally(self.table.prefix + 1, chances, 1)
        totals[1:] = np.maximum(totals[1:] / (1 - _LEAST), 1)
        return chances / totals[self.table.prefix + 1]

    @cached_property
    def backoffs(self) -> Float64s:
        """[row]: after it, a word that is not listed has this times its chance after the suffix."""
        table, longer = self.table, slice(len(self.words), None)
        listed = tally(table.prefix[longer], self.chances[longer], len(table))
        below = tally(table.prefix[longer], self.chances[table.suffix[longer]], len(table))
        return (1 - listed) / (1 - below).clip(_LEAST)

    @cached_property
    def automaton(self) -> Automaton:
        table, states = self.table, np.arange(len(self.table))
        for level in table.levels[1:]:
            leaf = np.diff(table.first_extension)[level] == 0
            states[level] = np.where(leaf, states[table.suffix[level]], states[level])
        logs = np.log(np.stack([self.chances, self.backoffs], axis=1), dtype=np.float32)
        return table.trie, np.stack([table.suffix, states], axis=1, dtype=np.int32), logs

    def bigram_chances(self, firsts: Any, seconds: Any) -> Float64s:
        rows = self.table.extend(firsts, seconds)
        backed_off = self.backoffs[firsts] * self.chances[seconds]
        return np.where(rows == ABSENT, backed_off, self.chances[rows])

    def with_words(self, words: list[str], chances: Float64s) -> Self:
        size = len(self.words) + len(words)
        table, moved = self.table.with_bigrams(size, [], [])
        grown = tally(moved, self.chances, len(table))
        grown[len(self.words) : size] = chances
        grown[:size] /= grown[:size].sum()
        return self.from_chances([*self.words, *words], table, grown)

    def with_bigrams(self, firsts: Any, seconds: Any, chances: Float64s) -> Self:
        """Add this much to each pair's chance, at the cost of its first word's other pairs."""
        table, moved = self.table.with_bigrams(len(self.words), firsts, seconds)
        grown, bigrams = tally(moved, self.chances, len(table)), table.lengths == 2
        histories = table.prefix[bigrams]
        added = tally(table.extend(firsts, seconds), chances, len(table))[bigrams]
        grown[bigrams] = self.bigram_chances(histories, table.last[bigrams]) + added
        grown[bigrams] /= 1 + tally(histories, added, 0)[histories]
        return self.from_chances(self.words, table, grown)

    def bigrams_like(
        self, words: Int32s, models: Int32s, shares: Float64s, leaving: bool
    ) -> Bigrams:
        """Shares of the bigrams that end, or begin, with each model, with its word in its place."""
        rows = np.flatnonzero(self.table.lengths == 2)
        own, other = (self.table.prefix[rows], self.table.last[rows])[:: 1 if leaving else -1]
        order = np.argsort(own, kind="stable")
        starts, ends = (np.searchsorted(own[order], models, side) for side in ("left", "right"))
        found = order[ranges(starts, ends - starts)]
        pair = (np.repeat(words, ends - starts), other[found])[:: 1 if leaving else -1]
        return pair[0], pair[1], self.chances[rows[found]] * np.repeat(shares, ends - starts)

    def keep(self, kept: Bools) -> Self:
        """`kept` must be closed."""
        words = [self.words[word] for word in np.flatnonzero(kept[: len(self.words)]).tolist()]
        return type(self)(words, self.table.keep(kept), self.costs[kept])

    def given(self, kept: Bools) -> Self:
        """As `keep`, but what the other rows had goes to all their rivals, not only to backoff."""
        histories = self.table.prefix + 1
        left = 1 - tally(histories, self.chances * ~kept, 1)[histories]
        return self.from_chances(self.words, self.table, self.chances / left.clip(_LEAST)).keep(
            kept
        )

    def free_of(self, phrases: Iterable[str]) -> Bools:
        """The rows that hold none of these phrases, nor as much of a long one as they could."""
        kept = np.ones(len(self.table) + 1, bool)
        for phrase in phrases:
            words = self.number(phrase.split(" "))
            rows = words = np.where(words == UNKNOWN, ABSENT, words)
            for offset in range(1, min(len(words), ORDER)):
                rows = self.table.extend(rows[:-1], words[offset:])
            kept[rows] = False
        return self.table.closed(kept[:-1])

    def to_dict(self) -> dict[str, Any]:
        extensions = np.trim_zeros(np.diff(self.table.first_extension), "b")
        words, last = self.words[len(RESERVED) :], self.table.last[len(self.words) :]
        return _StoredNgrams(words, extensions, last, self.costs).to_dict()

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        stored = _StoredNgrams.from_dict(data)
        words, extensions, last = [*RESERVED, *stored.words], stored.extensions, stored.last
        require(" ".join(words).count(" ") == len(words), "a word holds a space")
        require(len(set(words)) == len(words), "the sequence model repeats a word")
        longer = len(stored.costs) - len(words)
        require(extensions.sum() == len(last) == longer, "n-grams are missing")
        require(within(last, len(words)), "an n-gram has no such word")
        prefix = np.repeat(np.arange(len(extensions)), extensions)
        require((prefix < len(words) + np.arange(longer)).all(), "n-grams are out of order")
        keys = [NgramTable.of_words(len(words)).keys, NgramTable.key(prefix, last)]
        table = NgramTable.from_keys(np.concatenate(keys))
        require((np.diff(table.keys) > 0).all(), "n-grams are out of order")
        require(len(table.levels) <= ORDER, "an n-gram is too long")
        require((table.suffix[len(words) :] != ABSENT).all(), "an n-gram lacks its suffix")
        return cls(words, table, stored.costs)


@kernel
def step(automaton: Automaton, state: int, word: int) -> tuple[float, int]:
    """The log of the word's chance after the n-gram in row `state`, and the state after it."""
    trie, links, logs = automaton
    weight = 0.0
    while state != ABSENT:
        row = extension(trie, state, word)
        if row >= 0:
            return weight + logs[row, 0], int(links[row, 1])
        weight += logs[state, 1]
        state = links[state, 0]
    return weight + logs[word, 0], word
