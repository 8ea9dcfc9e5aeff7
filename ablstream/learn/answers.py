"""What a person said of an utterance, and how answers are stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Span = tuple[int, int, str]  # start, end (excluded) and name

# An answer as people write it: "text", and "intent" or "slots", whose offsets count characters.
# A stored one also has its "words" joined by spaces, its slots as "spans" that count words, and
# perhaps the "guess" that was made before it was taught.
Row = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """Published on purpose, after masking. None means that the person did not say."""

    words: tuple[str, ...]
    intent: str | None
    slots: tuple[Span, ...] | None  # counting words; in order, and never overlapping


def load_answers(stored: Iterable[Row] | None) -> tuple[Answer, ...]:
    """Oldest first."""
    return tuple(
        Answer(
            tuple(row["words"].split(" ")),
            row.get("intent"),
            tuple(map(tuple, row["spans"])) if "spans" in row else None,
        )
        for row in stored or ()
    )


def written_out(stored: Iterable[Row] | None) -> list[Row]:
    return [{k: row[k] for k in ("text", "intent", "slots") if k in row} for row in stored or ()]
