"""Upper bounds on llguidance's work between two words.

It counts the alternatives that gbnf_graph.py writes for every state that the words could reach.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ablstream.export.gbnf_text import is_word
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry

START = ""  # stands for the last word, before there is one
_DIGIT = re.compile("[0-9]")
_LETTER = re.compile("[a-zA-Z]")
_NUMBER = re.compile("[9+().-]+")


class Cost(NamedTuple):
    """The items for one class."""

    onward: int  # in each state that reads it and goes on
    ending: int  # in each state where it ends the sentence
    inside: int  # once in a row, for its own phrases; as many again where it ends the sentence
    initials: int  # not items: the lexer's work goes by the different first letters of each class


def cost_of(entry: Entry, spacing: Spacing, tight: bool) -> Cost:
    """`tight`: some member, of any class, has no space on one side."""
    texts = [*entry.members, *filter(is_word, entry.source.patterns)]
    kinds = {(spacing.before(text), spacing.after(text), is_word(text)) for text in texts}
    phrases = [text for text in entry.members if not is_word(text)]
    inside = sum(1 + 8 * text.count("<number>") for text in phrases) + len(kinds) * bool(phrases)
    parts = len({kind[:2] for kind in kinds})
    initials = len({text[0] for text in entry.members if is_word(text)}) + len(phrases)
    return Cost(parts + 2 * len(kinds) * tight, len(kinds), inside * (1 + tight), initials)


def is_tight(entries: Iterable[Entry], spacing: Spacing) -> bool:
    texts = (text for entry in entries for text in entry.members if not text.isascii())
    return not all(spacing.before(text) and spacing.after(text) for text in texts)


def last_words(text: str) -> tuple[str, ...]:
    """The same for all that could end with the same word. A masked number could be any number."""
    word = _shape(text.rpartition(" ")[2])
    if word == "<number>":
        return "9", "999"
    return (("9" if len(word) < 3 else "999") if _NUMBER.fullmatch(word) else word,)


def read_together(entries: dict[str, Entry]) -> dict[str, set[str]]:
    """For each member or pattern, the classes that may end where it does."""
    owners, coded = defaultdict(set), defaultdict(set)
    for label, entry in entries.items():
        for text in entry.members:
            owners[text].add(label)
        for pattern in entry.source.patterns:
            coded[_shape(pattern)].add(label)
    masked = {label for text in owners if text.endswith("<number>") for label in owners[text]}
    together = {}
    for text in [*owners, *coded]:
        words = text.split(" ")
        found = [owners.get(" ".join(words[start:]), ()) for start in range(len(words))]
        shape = _shape(words[-1])
        found += [coded.get(shape, ()), masked if _NUMBER.fullmatch(shape) else ()]
        together[text] = set().union(*found)
    return together


def _shape(word: str) -> str:
    return _LETTER.sub("A", _DIGIT.sub("9", word)) if _DIGIT.search(word) else word
