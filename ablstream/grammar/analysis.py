"""What parsing says about one utterance."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from msgspec import defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from ablstream.grammar.output.brackets import bracket_lines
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


def _as_object(kind: Any, **renamed: str) -> Any:
    return defstruct(kind.__name__, list(kind.__annotations__.items()), rename=renamed, gc=False)


# What a dialog system acts on. The rest of a line is read when it is asked for.
_DECISION = {
    "accepted": bool,
    "slots": list[_as_object(Slot, class_id="class")],  # type: ignore[misc]
    "intent": _as_object(IntentGuess) | None,
    "score": float,
    "alternatives": list[_as_object(Alternative)],  # type: ignore[misc]
}
_decode = Decoder(defstruct("Line", [*_DECISION.items(), ("error", str | None, None)])).decode
_as_tuple = tuple.__new__  # `_make`, without a call of Python's


@dataclass
class Analysis:
    """A blank or rejected utterance has no tokens, and a rejected one has an `error`."""

    accepted: bool
    slots: list[Slot]
    intent: IntentGuess | None  # None if no word is known
    score: float  # from 0 to 1: how like the stream it is
    alternatives: list[Alternative]  # likeliest first
    error: str | None
    _line: bytes = field(repr=False)

    @classmethod
    def from_json(cls, line: bytes) -> Self:
        """From a line of `parse --format json`."""
        accepted, slots, intent, score, others, error = astuple(_decode(line))
        slots = [_as_tuple(Slot, astuple(slot)) for slot in slots]
        others = [_as_tuple(Alternative, astuple(other)) for other in others]
        intent = intent and _as_tuple(IntentGuess, astuple(intent))
        return cls(accepted, slots, intent, score, others, error, line)

    @cached_property
    def tokens(self) -> list[str]:
        return self.to_dict()["tokens"]

    @cached_property
    def brackets(self) -> list[LabelledSpan]:
        """They never cross; outer ones come first."""
        return list(map(tuple, self.to_dict()["brackets"]))

    @cached_property
    def phrases(self) -> list[LabelledSpan]:
        """They cover each token once, and are labelled with their class."""
        return list(map(tuple, self.to_dict()["phrases"]))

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
