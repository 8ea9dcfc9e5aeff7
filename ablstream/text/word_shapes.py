"""The word classes that a snapshot stores by number, and the shapes of words too rare for one."""

import re

# Snapshots and states store word classes by number, so changing these two makes a new format.
LEARNED_WORD_CLASSES = 192
SHAPES = 16
WORD_CLASSES = LEARNED_WORD_CLASSES + SHAPES
SHAPELESS = LEARNED_WORD_CLASSES  # the class of a rare word whose shape is rare too

_NUMBER = re.compile(r"\d+")
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d_]")
_ALPHANUMERIC = "A9"


def shape_of(word: str) -> str:
    """How a number or code is written. Other words have the empty shape.

    >>> shape_of("10:45"), shape_of("24th"), shape_of("k7qx2m"), shape_of("rome")
    ('9:9', '9th', 'A9', '')
    """
    if word.isalpha() or not _NUMBER.search(word):
        return ""
    if word[0].isalpha() or sum(map(str.isalpha, word)) > 2:
        return _ALPHANUMERIC
    return "9" if word.isdecimal() else _NUMBER.sub("9", word)


def pattern_of(code: str, letter: str = "A") -> str:
    """A code with all its letters alike, and all its digits: AA999."""
    return _DIGIT.sub("9", _LETTER.sub(letter, code))
