"""Find the entries of catalogues in sentences, as they stand or one slip away."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta

from ablstream.arrays import Bools, Int32s, kernel, wrapping_product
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
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import PLACEHOLDERS

# For each value, the ways to say it, as words joined by spaces. The first is its own words.
Catalogue = dict[str, Annotated[list[str], Meta(min_length=1)]]

# The columns of a match. Matches are in the order of their STOP, which counts the batch's words.
STOP, LENGTH, CATALOGUE, WAY, _COLUMNS = range(5)
NO_MATCHES = np.zeros((0, _COLUMNS), np.int32)
_SPACE = ord(" ")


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
        self._longest = max(map(len, ways), default=0)
        self._owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        self._index = index_slips(ways, list(range(len(ways))))

    def find(
        self, sentences: Sentences, stem: Callable[[str], str], is_known: Callable[[str], bool]
    ) -> Int32s:
        """A word that is in no entry is read as its `stem`. A known word is no slip."""
        listed = self.words
        words = [w if w in listed else stem(w) for w in map(fold, sentences.words)]
        odd = np.array([w not in listed and is_spelled(w) and not is_known(w) for w in words])
        typed, room = (sentences.text, flatten(words), odd), np.empty(self._longest + 1, np.uint32)
        matches = np.empty((len(sentences.text), _COLUMNS), np.int32)
        while (count := _find(*typed, self._index, self._owners, room, matches)) > len(matches):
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
def _find(
    text: Int32s,
    words: Strings,
    odd: Bools,
    index: SlipIndex,
    owners: Int32s,
    room: Codes,
    matches: Int32s,
) -> int:
    """Returns how many there are, even if fewer fit. Each span is spelled at the end of `room`."""
    (codes, starts), (hashes, ways, buckets), count = words, index, 0
    for stop in range(1, len(text)):
        free, whole, power, odd_words, odd_from, odd_to = len(room), 0, MULTIPLIER, 0, 0, 0
        for start in range(stop - 1, -1, -1):
            word = text[start]
            size, gap = starts[word + 1] - starts[word], int(start < stop - 1)
            odd_words += odd[word] and size > 0
            if size == 0 or size + gap > free or odd_words > 1:
                break
            for letter in range(size + gap - 1, -1, -1):
                free -= 1
                room[free] = codes[starts[word] + letter] if letter < size else _SPACE
                whole += wrapping_product(int(room[free]), power)
                power = wrapping_product(power, MULTIPLIER)
            if odd[word]:
                odd_from, odd_to = free, free + size
            # With a word that no entry has, the span can only be a slip, and one in that word.
            for slip in range(4 if odd_words else 1):
                letters = len(room) - free + (slip == DROPPED) - (slip == ADDED)
                if odd_words and letters <= SHORTEST:
                    continue
                places = odd_to - odd_from + (slip == DROPPED) - (slip == SWAPPED)
                for at in range(odd_from - free, odd_from - free + (places if odd_words else 1)):
                    hashed = hash_undone(room[free:], slip, at) if odd_words else whole
                    bucket = hashed >> 32 & len(buckets) - 2
                    for entry in range(buckets[bucket], buckets[bucket + 1]):
                        if hashes[entry] == hashed:
                            if count < len(matches):
                                found, way = matches[count], ways[entry]
                                found[STOP], found[LENGTH] = stop, stop - start
                                found[CATALOGUE], found[WAY] = owners[way], way
                            count += 1
    return count
