"""What the scorer sees in place of a word: a public word, or else its shape or common ending."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Int32s
from ablstream.stored_arrays import Stored, require

# After the words come these two shapes, and then the endings.
OTHER, NUMERAL, SHAPES = 0, 1, 2

_LONGEST_ENDING = 3
_WORDS_AN_ENDING = 12
_MAX_ENDINGS = 1_000
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False)
class Vocabulary(Stored):
    """Numbers every possible word as a unit. `words[0]` is the boundary."""

    words: list[str]
    endings: list[str]

    @classmethod
    def from_words(cls, public: list[str], rare: Sequence[str]) -> Self:
        """An ending is kept only if a public word has it too, so it tells nothing of a rare one."""
        endings: list[tuple[int, str]] = []
        shown = _endings_of(public)
        for size in range(1, _LONGEST_ENDING + 1):
            counts = Counter([word[-size:] for word in rare if len(word) > size])
            endings += [(-n, e) for e, n in counts.items() if n >= _WORDS_AN_ENDING and e in shown]
        return cls(public, [ending for _, ending in sorted(endings)[:_MAX_ENDINGS]])

    def __len__(self) -> int:
        return len(self.words) + SHAPES + len(self.endings)

    def keep(self, kept: Bools) -> tuple[Self, Bools]:
        """With only these words and the endings that they have; and which units are left."""
        words = list(compress(self.words, kept.tolist()))
        shown = _endings_of(words)
        endings = [ending in shown for ending in self.endings]
        units = np.concatenate((kept, np.array([True] * SHAPES + endings)))
        return type(self)(words, list(compress(self.endings, endings))), units

    def units_of(self, words: Sequence[str]) -> Int32s:
        units = np.fromiter(map(self._word_units.get, words, repeat(-1)), np.int32, len(words))
        for place in (units < 0).nonzero()[0].tolist():
            units[place] = len(self.words) + self.shape_of(words[place])
        return units

    def shape_of(self, word: str) -> int:
        if not word.isalpha() and _DIGIT.search(word):
            return NUMERAL
        if not (shapes := self._ending_shapes):
            return OTHER
        ending = word[1:][-_LONGEST_ENDING:]
        while ending and ending not in shapes:
            ending = ending[1:]
        return shapes.get(ending, OTHER)

    def check(self) -> None:
        is_distinct = len(set(self.words)) == len(self.words)
        require(self.words[:1] == [""] and is_distinct, "the bracket model repeats a word")

    @cached_property
    def _word_units(self) -> dict[str, int]:
        return {word: unit for unit, word in enumerate(self.words)}

    @cached_property
    def _ending_shapes(self) -> dict[str, int]:
        return {ending: shape for shape, ending in enumerate(self.endings, SHAPES)}


def _endings_of(words: list[str]) -> set[str]:
    return {word[-size:] for size in range(1, _LONGEST_ENDING + 1) for word in words}
