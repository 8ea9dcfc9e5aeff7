"""What parsing says about one utterance."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

SENTENCE_LABEL = "s"

LabelledSpan = tuple[int, int, str]  # start, end (excluded) and label; offsets count tokens

_PARENTHESIS = re.compile("[()]")


class Slot(NamedTuple):
    """A value in an utterance. `text` is `utterance[start:end]`, exactly as it was typed."""

    class_id: str
    name: str | None  # the name that a person gave the class
    text: str
    start: int
    end: int


@dataclass(slots=True)
class Analysis:
    """A blank or rejected utterance has no tokens, and a rejected one has an `error`."""

    tokens: list[str]
    brackets: list[LabelledSpan]  # they never cross; outer ones come first
    phrases: list[LabelledSpan]  # they cover each token once, and are labelled with their class
    accepted: bool
    slots: list[Slot]
    error: str | None = None

    def to_json(self) -> bytes:
        fields = {
            "tokens": self.tokens,
            "brackets": self.brackets,
            "phrases": self.phrases,
            "accepted": self.accepted,
            "slots": [
                {"class": class_id, "name": name, "text": text, "start": start, "end": end}
                for class_id, name, text, start, end in self.slots
            ],
        }
        return orjson.dumps(fields if self.error is None else {**fields, "error": self.error})

    def to_dict(self) -> dict[str, Any]:
        """The object that `parse --format json` prints."""
        return orjson.loads(self.to_json())

    def to_brackets(self) -> str:
        """The tree on one line, with parentheses in words written as in the Penn Treebank.

        >>> Analysis(["to", "rome"], [(0, 2, "s"), (1, 2, "x17")], [], True, []).to_brackets()
        '(s to (x17 rome))'
        """
        parts = list(self.tokens)
        if _PARENTHESIS.search("".join(parts)):
            parts = [token.replace("(", "-LRB-").replace(")", "-RRB-") for token in parts]
        for start, end, label in reversed(self.brackets):
            parts[start] = f"({label} {parts[start]}"
            parts[end - 1] += ")"
        return " ".join(parts)
