"""Find the entries of catalogues in sentences, as they stand or one slip away."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta

from ablstream.arrays import Int32s, Int64s, kernel, wrapping_product
from ablstream.grammar.output.writing import Codes, Strings, flatten
from ablstream.grammar.sequences.spelling import (
    ADDED,
    DROPPED,
    SWAPPED,
    SlipIndex,
    hash_undone,
    index_slips,
    is_spelled,
)
from ablstream.grammar.sequences.tuning import SHORTEST
from ablstream.text.sentence_hash import MULTIPLIER
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import PLACEHOLDERS

# For each value, the ways to say it, as words joined by spaces. The first is its own words.
Catalogue = dict[str, Annotated[list[str], Meta(min_length=1)]]

# The columns of a match. Matches are in the order of their STOP, which counts the batch's words.
STOP, LENGTH, CATALOGUE, WAY, _COLUMNS = range(5)
NO_MATCHES = np.zeros((0, _COLUMNS), np.int32)
_SPACE = ord(" ")

_Hashed = tuple[int, int, int]  # of letters: their hash, the multiplier's power, and their number
_NOTHING = (0, 1, 0)
_Tables = tuple[SlipIndex, Int64s, Int32s, int]  # a filter, each way's catalogue, the longest


class Catalogues:
    """A way that two values share means neither, unless it is one's own words."""

    def __init__(self, catalogues: dict[str, Catalogue]) -> None:
        self.numbers = {slot: n for n, slot in enumerate(catalogues) if catalogues[slot]}
        self.meanings: list[str | None] = []  # [way]
        ways, sizes = list[str](), []
        for catalogue in catalogues.values():
            meant = meanings(catalogue)
            ways += meant
            self.meanings += meant.values()
            sizes.append(len(meant))
        self.words = frozenset(" ".join(ways).split())
        longest = max(map(len, ways), default=0)
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        index = index_slips(ways, list(range(len(ways))))
        # A Bloom filter of its hashes, and of each way up to a space, and from a space on.
        bloom = np.zeros(len(index[0]) // 4 + 1, np.int64)
        if ways:
            _fill(bloom, index[0], flatten(ways))
        self._tables = index, bloom, owners, longest

    def spell(self, stem: Callable[[str], str], is_known: Callable[[str], bool], word: str) -> str:
        """As `find` takes it: empty if no entry has it, and after a space if it may be a slip.

        A word that is in no entry is read as its `stem`. A known word is no slip.
        """
        if (word := fold(word)) in self.words or (word := stem(word)) in self.words:
            return word
        return f" {word}" if word and is_spelled(word) and not is_known(word) else ""

    def find(self, text: Int32s, words: list[str]) -> Int32s:
        spelled, matches = flatten(words), np.empty((len(text), _COLUMNS), np.int32)
        while (count := _find(text, spelled, self._tables, matches)) > len(matches):
            matches = np.empty((count, _COLUMNS), np.int32)
        return matches[:count]


def meanings(catalogue: Catalogue) -> dict[str, str | None]:
    """By the folded ways."""
    meant: dict[str, str | None] = {}
    for value, ways in catalogue.items():
        for way in map(fold, ways[1:]):
            meant[way] = value if meant.get(way, value) == value else None
    meant |= {fold(ways[0]): value for value, ways in reversed(catalogue.items())}
    return {way: value for way, value in meant.items() if can_be_said(way)}


def can_be_said(way: str) -> bool:
    """A masked detail stands for all of its kind, and so for no value."""
    return bool(way) and not ("<" in way and any(map(way.__contains__, PLACEHOLDERS)))


@kernel
def _find(text: Int32s, words: Strings, tables: _Tables, matches: Int32s) -> int:
    """Returns how many there are, even if fewer fit. A span grows leftwards while it may be one."""
    (codes, starts), count = words, 0
    for stop in range(1, len(text)):
        tail = _NOTHING
        for start in range(stop - 1, -1, -1):
            word = codes[starts[text[start]] : starts[text[start] + 1]]
            if not len(word):
                break
            if word[0] == _SPACE:
                count = _find_slips(text, words, tables, start, stop, tail, matches, count)
                break
            tail = _before(word, tail)
            count = _add(tail[0], tables, start, stop, matches, count)
            tail = _letter_before(_SPACE, tail)
            if not _may_be(tail[0], tables):
                break
    return count


@kernel
def _find_slips(
    text: Int32s,
    words: Strings,
    tables: _Tables,
    odd: int,
    stop: int,
    tail: _Hashed,
    matches: Int32s,
    count: int,
) -> int:
    """The spans with a slip in the word at `odd`, which `tail` follows."""
    (codes, starts), head = words, _NOTHING
    typed = codes[starts[text[odd]] + 1 : starts[text[odd] + 1]]
    for start in range(odd, -1, -1):
        if start < odd:
            word = codes[starts[text[start]] : starts[text[start] + 1]]
            if not len(word) or word[0] == _SPACE or head[2] > tables[3]:
                break
            head = _before(word, _letter_before(_SPACE, head))
            if not _may_be(head[0], tables):
                continue
        for slip in range(4):
            letters, shifted = len(typed) + (slip == DROPPED) - (slip == ADDED), head[0]
            if head[2] + letters + tail[2] <= SHORTEST:
                continue
            for _ in range(letters):
                shifted = wrapping_product(shifted, MULTIPLIER)
            for at in range(len(typed) + (slip == DROPPED) - (slip == SWAPPED)):
                hashed = wrapping_product(shifted + hash_undone(typed, slip, at), tail[1]) + tail[0]
                count = _add(hashed, tables, start, stop, matches, count)
    return count


@kernel
def _add(hashed: int, tables: _Tables, start: int, stop: int, matches: Int32s, count: int) -> int:
    (hashes, ways, buckets), _, owners, _ = tables
    if _may_be(hashed, tables):
        bucket = hashed >> 32 & len(buckets) - 2
        for entry in range(buckets[bucket], buckets[bucket + 1]):
            if hashes[entry] == hashed:
                if count < len(matches):
                    found, way = matches[count], ways[entry]
                    found[STOP], found[LENGTH] = stop, stop - start
                    found[CATALOGUE], found[WAY] = owners[way], way
                count += 1
    return count


@kernel
def _may_be(hashed: int, tables: _Tables) -> bool:
    """The filter fits the processor's cache, where the index does not."""
    cell, bits = _bits(hashed, len(tables[1]))
    return bool(tables[1][cell] & bits == bits)


@kernel
def _fill(bloom: Int64s, hashes: Int64s, ways: Strings) -> None:
    codes, starts = ways
    for hashed in hashes:
        _put(bloom, hashed)
    for number in range(len(starts) - 1):
        way, head, tail = codes[starts[number] : starts[number + 1]], 0, _NOTHING
        for at in range(len(way)):
            head = wrapping_product(head + way[at], MULTIPLIER)
            tail = _letter_before(way[-1 - at], tail)
            if way[at] == _SPACE:
                _put(bloom, head)
            if way[-1 - at] == _SPACE:
                _put(bloom, tail[0])


@kernel
def _put(bloom: Int64s, hashed: int) -> None:
    cell, bits = _bits(hashed, len(bloom))
    bloom[cell] |= bits


@kernel
def _bits(hashed: int, cells: int) -> tuple[int, int]:
    """Three, all in one cell."""
    cell = (hashed >> 32 & 0xFFFFFFFF) * cells >> 32
    return cell, 1 << (hashed >> 26 & 63) | 1 << (hashed >> 20 & 63) | 1 << (hashed >> 14 & 63)


@kernel
def _before(word: Codes, rest: _Hashed) -> _Hashed:
    for letter in word[::-1]:
        rest = _letter_before(letter, rest)
    return rest


@kernel
def _letter_before(letter: int, rest: _Hashed) -> _Hashed:
    power = wrapping_product(rest[1], MULTIPLIER)
    return rest[0] + wrapping_product(int(letter), power), power, rest[2] + 1
