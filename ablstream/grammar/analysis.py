"""What parsing says about one utterance."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from ablstream.grammar.output.bracket_lines import bracket_lines
from ablstream.grammar.output.writing import label_number
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans

LabelledSpan = tuple[int, int, str]  # start, end (excluded) and label; offsets count tokens


class Slot(NamedTuple):
    """A value in an utterance. `text` is `utterance[start:end]`, exactly as it was typed."""

    class_id: str  # of its phrase, or of the phrase that has most of its words
    name: str | None  # its taught name, or else the name that a person gave the class
    text: str
    start: int
    end: int
    value: str | int | float | None = None  # by the slot's catalogue or type


class IntentGuess(NamedTuple):
    """What an utterance most likely asks for, whether or not it is accepted."""

    id: str
    name: str | None  # None until a person names or teaches the intent
    confidence: float  # for a named intent, the chance that acting on it is right


class Alternative(NamedTuple):
    """Another named intent that the utterance may ask for."""

    name: str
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
    alternatives: list[Alternative] = field(default_factory=list)  # likeliest first
    _line: bytes = field(default=b"", repr=False, compare=False)

    @classmethod
    def from_json(cls, line: bytes) -> Self:
        """From a line of `parse --format json`."""
        keys = orjson.loads(line)
        brackets, phrases = list(map(tuple, keys["brackets"])), list(map(tuple, keys["phrases"]))
        slots = list(map(Slot._make, map(dict.values, keys["slots"])))
        return cls(
            keys["tokens"],
            brackets,
            phrases,
            keys["accepted"],
            slots,
            keys.get("error"),
            keys["intent"] and IntentGuess._make(keys["intent"].values()),
            keys["score"],
            list(map(Alternative._make, map(dict.values, keys["alternatives"]))),
            line,
        )

    def to_json(self) -> bytes:
        return self._line

    def to_dict(self) -> dict[str, Any]:
        """The object that `parse --format json` prints."""
        return orjson.loads(self.to_json())

    def to_brackets(self) -> str:
        """The line that `parse --format brackets` prints, such as `(s to (x17 rome))`."""
        rows = [(start, end, label_number(label)) for start, end, label in self.brackets]
        columns = np.array(rows, np.int32).reshape(-1, 3).T.copy()
        spans = TypedSpans(Sentences.from_words([self.tokens]), np.array([0, len(rows)]), *columns)
        return bracket_lines(spans)[:-1].tobytes().decode()
