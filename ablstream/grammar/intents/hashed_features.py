"""An utterance as the hashes of its words, their letter groups and its word pairs.

Snapshots store these hashes, so a change makes a new stored format.
"""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from ablstream.arrays import (
    Int32s,
    Int64s,
    distinct,
    find_sorted,
    group_starts,
    kernel,
    wrapping_product,
)
from ablstream.grammar.output.writing import Codes, Strings, count_letters, flatten
from ablstream.stored_arrays import Array, Stored, require, within
from ablstream.text.privacy import is_code
from ablstream.text.sentences import HIDDEN, Sentences
from ablstream.text.spelling import fold
from ablstream.text.word_shapes import shape_of

# A hash ends in its kind. The kind alone stands for any feature of that kind that is not known.
WORD, LETTERS, PAIR = range(3)
KINDS, KIND_BITS = 3, 3

_SPACE, _EDGE = ord(HIDDEN), ord("\n")  # neither is in any word
_HIDDEN_WORD = HIDDEN * 6  # it counts as a word of ordinary length
_SHORTEST_MEANT, _LONGEST_MEANT = 5, 30  # letters of a word whose misspellings are known
_BUCKET_BITS = 16

_Index = tuple[Int32s, Int32s, Int32s, Int32s]  # `hashes`, their buckets, `slips` and `meant`


@dataclass(frozen=True, eq=False)
class HashedFeatures(Stored):
    """A feature's number is its place in `hashes`."""

    hashes: Annotated[Int32s, Array("feature")]  # sorted, and so with the kinds first
    slips: Annotated[Int32s, Array("slip")]  # sorted: of the words with one letter dropped
    meant: Annotated[Int32s, Array("slip", below=np.inf)]  # the hash of its word
    codes: frozenset[str]  # the public ones. Any other code is read as its shape

    @classmethod
    def of_answers(cls, sentences: Sentences, codes: frozenset[str]) -> Self:
        none = np.zeros(0, np.int32)
        bare = cls(np.arange(KINDS, dtype=np.int32), none, none, codes)
        words = bare._spell(sentences.without_unused_words().words)
        slips, meant = np.zeros((2, len(words[0])), np.int32)
        _list_slips(words, slips, meant)
        order = np.lexsort((meant, slips))[np.count_nonzero(slips == 0) :]
        hashes = distinct(np.append(bare._list(sentences, False)[0], bare.hashes))
        return cls(hashes, slips[order], meant[order], codes)

    def __len__(self) -> int:
        return len(self.hashes)

    def of(self, sentences: Sentences) -> tuple[Int32s, Int64s]:
        """The features of all the sentences, and where each position's start."""
        return self._list(sentences, True)

    def check(self) -> None:
        hashes = self.hashes
        require(hashes[:KINDS].tolist() == [*range(KINDS)], "the kinds of feature are missing")
        require(within(hashes & KIND_BITS, KINDS), "a feature is of an unknown kind")
        require((hashes[1:] > hashes[:-1]).all(), "the hashed features are out of order")
        require(not (self.meant & KIND_BITS).any(), "a slip is of no word")

    def _list(self, sentences: Sentences, numbered: bool) -> tuple[Int32s, Int64s]:
        words, text = self._spell(sentences.words), sentences.text
        own = np.empty(2 * len(words[0]) + len(words[1]), np.int32)
        # A word of n letters has itself, 2n - 1 groups of 3 or 4 letters, and a pair.
        found = np.empty(2 * count_letters(words[1], text) + len(text), np.int32)
        starts = np.empty(len(text) + 1, np.int64)
        _list_features(words, text, self._index, numbered, own, found, starts)
        return found, starts

    def _spell(self, words: list[str]) -> Strings:
        return flatten([w if w.isascii() and w.isalpha() else _read(w, self.codes) for w in words])

    @cached_property
    def _index(self) -> _Index:
        buckets = group_starts(self.hashes >> 31 - _BUCKET_BITS, 1 << _BUCKET_BITS)
        return self.hashes, buckets, self.slips, self.meant


def _read(word: str, codes: Container[str]) -> str:
    if word == HIDDEN:
        return _HIDDEN_WORD
    return f"\t{shape_of(word)}" if is_code(word) and word not in codes else fold(word)


@kernel
def _list_features(
    words: Strings,
    text: Int32s,
    index: _Index,
    numbered: bool,
    own: Int32s,
    found: Int32s,
    starts: Int64s,
) -> None:
    """`own` is room for each word's features, and after them for each word's hash."""
    letters, bounds = words
    hashes = own[2 * len(letters) :]
    for number in range(len(bounds) - 1):
        word, at = letters[bounds[number] : bounds[number + 1]], 2 * bounds[number]
        is_hidden = len(word) > 0 and word[0] == _SPACE
        hashes[number] = WORD if is_hidden else _meant(word, index)
        if len(word):
            own[at], at = _number(hashes[number], index, numbered), at + 1
        for size in range(3, 5):
            for first in range(-1, len(word) + 2 - size):
                digest = 0
                for place in range(first, first + size):
                    digest = _mix(digest, word[place] if 0 <= place < len(word) else _EDGE)
                own[at] = LETTERS if is_hidden else _number(_end(digest, LETTERS), index, numbered)
                at += 1
    before = at = starts[0] = 0
    for position in range(len(text)):
        number = text[position]
        for place in range(2 * bounds[number], 2 * bounds[number + 1]):
            found[at], at = own[place], at + 1
        pair = _end(_mix(_mix(0, hashes[before]), hashes[number]), PAIR)
        is_hidden = hashes[before] == WORD or hashes[number] == WORD
        found[at] = PAIR if is_hidden else _number(pair, index, numbered)
        at, before = at + 1, number
        starts[position + 1] = at


@kernel
def _meant(word: Codes, index: _Index) -> int:
    """Its hash, or that of a known word from which a letter was dropped, added or swapped."""
    whole, slips, meant = _hash_word(word, -1, -1), index[2], index[3]
    if len(word) + 1 < _SHORTEST_MEANT or len(word) > _LONGEST_MEANT:
        return whole
    if _number(whole, index, True) != WORD:
        return whole
    slip = find_sorted(slips, 0, len(slips), whole)
    if slip >= 0:
        return meant[slip]
    for at in range(len(word)):
        shorter, swapped = _hash_word(word, at, -1), _hash_word(word, -1, at - 1)
        if len(word) > _SHORTEST_MEANT and _number(shorter, index, True) != WORD:
            return shorter
        if len(word) >= _SHORTEST_MEANT and _number(swapped, index, True) != WORD:
            return swapped
    return whole


@kernel
def _list_slips(words: Strings, slips: Int32s, meant: Int32s) -> None:
    letters, bounds = words
    for number in range(len(bounds) - 1):
        word = letters[bounds[number] : bounds[number + 1]]
        if _SHORTEST_MEANT <= len(word) <= _LONGEST_MEANT and word[0] > _SPACE:
            for at in range(len(word)):
                slips[bounds[number] + at] = _hash_word(word, at, -1)
                meant[bounds[number] + at] = _hash_word(word, -1, -1)


@kernel
def _hash_word(word: Codes, dropped: int, swapped: int) -> int:
    """Without the letter at `dropped`, and with that at `swapped` after the next. -1 is none."""
    digest = 1
    for place in range(len(word)):
        shift = (place == swapped) - (place == swapped + 1) if swapped >= 0 else 0
        if place != dropped:
            digest = _mix(digest, word[place + shift])
    return _end(digest, WORD)


@kernel
def _mix(digest: int, value: int) -> int:
    return wrapping_product(digest ^ digest >> 29 ^ int(value), 0x1E3779B97F4A7C15) + 1


@kernel
def _end(digest: int, kind: int) -> int:
    """Of 31 bits, and never a kind alone."""
    return max(_mix(digest, kind) >> 33 & 0x7FFFFFFC, KIND_BITS + 1) | kind


@kernel
def _number(digest: int, index: _Index, numbered: bool) -> int:
    if not numbered:
        return digest
    hashes, buckets, bucket = index[0], index[1], digest >> 31 - _BUCKET_BITS
    place = find_sorted(hashes, buckets[bucket], buckets[bucket + 1], digest)
    return place if place >= 0 else digest & KIND_BITS
