"""What parsing says about one utterance."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import orjson

SENTENCE_LABEL = "s"

LabelledSpan = tuple[int, int, str]  # start, end (excluded) and label; offsets count tokens

_PARENTHESIS = re.compile("[()]")


class Slot(NamedTuple):
    """A value in an utterance. `text` is `utterance[start:end]`, exactly as it was typed."""

    class_id: str  # of its phrase, or of the phrase that has most of its words
    name: str | None  # its taught name, or else the name that a person gave the class
    text: str
    start: int
    end: int


class IntentGuess(NamedTuple):
    """What an utterance most likely asks for, whether or not it is accepted."""

    id: str
    name: str | None  # None until a person names or teaches the intent
    confidence: float


@dataclass(slots=True)
class Analysis:
    """A blank or rejected utterance has no tokens, and a rejected one has an `error`."""

    tokens: list[str]
    brackets: list[LabelledSpan]  # they never cross; outer ones come first
    phrases: list[LabelledSpan]  # they cover each token once, and are labelled with their class
    accepted: bool
    slots: list[Slot]
    error: str | None = None
    intent: IntentGuess | None = None  # None if no word is known
    score: float = 0.0  # from 0 to 1: how like the stream it is
    _line: str = field(default="", repr=False, compare=False)

    @classmethod
    def from_json(cls, line: str) -> Self:
        """From a line of `parse --format json`."""
        keys = orjson.loads(line)
        brackets, phrases = list(map(tuple, keys["brackets"])), list(map(tuple, keys["phrases"]))
        slots = [Slot(*slot.values()) for slot in keys["slots"]]
        return cls(
            keys["tokens"],
            brackets,
            phrases,
            keys["accepted"],
            slots,
            keys.get("error"),
            keys["intent"] and IntentGuess(*keys["intent"].values()),
            keys["score"],
            line,
        )

    def to_json(self) -> bytes:
        return self._line.encode()

    def to_dict(self) -> dict[str, Any]:
        """The object that `parse --format json` prints."""
        return orjson.loads(self.to_json())

    def to_brackets(self) -> str:
        return bracket_line(self.tokens, self.brackets)


def bracket_line(tokens: list[str], brackets: list[LabelledSpan]) -> str:
    """The tree on one line, with parentheses in words written as in the Penn Treebank.

    >>> bracket_line(["to", "rome"], [(0, 2, "s"), (1, 2, "x17")])
    '(s to (x17 rome))'
    """
    parts = list(tokens)
    if _PARENTHESIS.search("".join(parts)):
        parts = [token.replace("(", "-LRB-").replace(")", "-RRB-") for token in parts]
    for start, end, label in reversed(brackets):
        parts[start] = f"({label} {parts[start]}"
        parts[end - 1] += ")"
    return " ".join(parts)
