"""One word in several spellings: the lower-case form as typed, and the form that variants share."""

import re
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
