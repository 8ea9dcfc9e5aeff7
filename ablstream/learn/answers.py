"""What a person said of an utterance, and how answers are stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

Span = tuple[int, int, str]  # start, end (excluded) and name
Part = Literal["intent", "slots"]

# An answer as people write it: "text", and "intent" or "slots", whose offsets count characters.
# A stored one also has its "words" joined by spaces, its slots as "spans" and "cuts", the
# "version" that first had it, and perhaps the "guess" that was made before it was taught.
Row = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """As private as any utterance, unless it is `public`. None means that nothing was said."""

    words: tuple[str, ...]
    intent: str | None
    slots: tuple[Span, ...] | None  # counting words; in order, and never overlapping
    public: bool = False  # wording that the owner wrote, and publishes on purpose
    # For each slot, or for none: the characters that it leaves out of its first and last word.
    cuts: tuple[tuple[int, int], ...] = ()
    foreseen: tuple[Part, ...] = ()  # what was served rightly even before it was taught


def load_answers(stored: Iterable[Row] | None) -> tuple[Answer, ...]:
    """Oldest first."""
    return tuple(
        Answer(
            tuple(row["words"].split(" ")),
            row.get("intent"),
            tuple(map(tuple, row["spans"])) if "spans" in row else None,
            row.get("public", False),
            tuple(map(tuple, row.get("cuts", ()))),
            _foreseen(row, row["guess"]) if "guess" in row else (),
        )
        for row in stored or ()
    )


def _foreseen(row: Row, guess: Row) -> tuple[Part, ...]:
    given, guessed = (
        [(slot["start"], slot["end"], slot["name"]) for slot in each.get("slots", ())]
        for each in (row, guess)
    )
    is_right: dict[Part, bool] = {
        "intent": guess.get("acted", False) and guess["intent"] == row.get("intent"),
        "slots": "slots" not in row or given == guessed,
    }
    return tuple(filter(is_right.get, is_right))


def written_out(stored: Iterable[Row] | None, since: int | None = None) -> list[Row]:
    """Copies, which a caller may change and teach again."""
    keys = ("text", "intent", "slots", "public")
    rows = (row for row in stored or () if since is None or row.get("version", 0) > since)
    given = [{key: row[key] for key in keys if key in row} for row in rows]
    return msgspec.to_builtins(given)
