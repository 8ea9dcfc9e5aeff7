"""One word in several spellings: the lower-case form as typed, and the form that variants share."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import filterfalse
from unicodedata import normalize

_TURKISH_LETTER = re.compile("[ıİşŞğĞ]")


def lower(word: str) -> str:
    """The word in lower case, as its writer would spell it.

    >>> [lower(word) for word in ("Dreißig", "ΟΔΟΣ", "Işık", "İzmir", "India")]
    ['dreißig', 'οδος', 'ışık', 'izmir', 'india']
    """
    word = normalize("NFC", word)
    if _TURKISH_LETTER.search(word):
        word = word.replace("I", "ı")
    return normalize("NFC", word.replace("İ", "i").lower())


def fold(word: str) -> str:
    """What the case variants of a lower-case word share. A capital I may stand for i or for ı.

    >>> [fold(word) for word in ("dreißig", "οδος", "ışık")]
    ['dreissig', 'οδοσ', 'işik']
    """
    if word.isascii():
        return word
    folded = normalize("NFD", word).casefold().replace("ı", "i").replace("i\u0307", "i")
    return normalize("NFC", folded)


class Spellings:
    """How some words are spelled. Nothing is worked out until it is needed."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._words = tuple(words)

    def of(self, word: str) -> str:
        """The known spelling of a lower-case word, or else the word as it is."""
        if (word.isascii() and word not in self.variants) or word in self._known:
            return word
        folded = fold(word)
        return self.variants.get(folded, folded if folded in self._known else word)

    @cached_property
    def variants(self) -> dict[str, str]:
        """The spellings that differ from their folded forms, by those."""
        wide = filterfalse(str.isascii, self._words)
        return {folded: word for word in wide if (folded := fold(word)) != word}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._words)
