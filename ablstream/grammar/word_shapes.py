"""The word classes that a snapshot stores by number, and the shapes of words too rare for one."""

import re

# Snapshots and states store kinds by number, so changing these two makes a new stored format.
WORD_KINDS = 192
SHAPES = 16
KINDS = WORD_KINDS + SHAPES
SHAPELESS = WORD_KINDS  # the kind of a rare word whose shape is rare too

_NUMBER = re.compile(r"\d+")


def shape_of(word: str) -> str:
    """How a number is written. Other words have the empty shape.

    >>> shape_of("10:45"), shape_of("24th"), shape_of("rome")
    ('9:9', '9th', '')
    """
    if word.isalpha():
        return ""
    shape, numbers = _NUMBER.subn("9", word)
    return shape if numbers and sum(map(str.isalpha, shape)) <= 2 else ""
