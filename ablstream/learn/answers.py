"""What a person said of an utterance, and how answers are stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

Span = tuple[int, int, str]  # start, end (excluded) and name

# An answer as people write it: "text", and "intent" or "slots", whose offsets count characters.
# A stored one also has its "words" joined by spaces, its slots as "spans" and "cuts", the
# "version" that first had it, and perhaps the "guess" that was made before it was taught.
Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Answer:
    """As private as any utterance, unless it is `public`. None means that nothing was said."""

    words: tuple[str, ...]
    intent: str | None
    slots: tuple[Span, ...] | None  # counting words; in order, and never overlapping
    public: bool = False  # wording that the owner wrote, and publishes on purpose
    # For each slot, or for none: the characters that it leaves out of its first and last word.
    cuts: tuple[tuple[int, int], ...] = ()


def load_answers(stored: Iterable[Row] | None) -> tuple[Answer, ...]:
    """Oldest first."""
    return tuple(
        Answer(
            tuple(row["words"].split(" ")),
            row.get("intent"),
            tuple(map(tuple, row["spans"])) if "spans" in row else None,
            row.get("public", False),
            tuple(map(tuple, row.get("cuts", ()))),
        )
        for row in stored or ()
    )


def written_out(stored: Iterable[Row] | None, since: int | None = None) -> list[Row]:
    """Copies, which a caller may change and teach again."""
    keys = ("text", "intent", "slots", "public")
    rows = (row for row in stored or () if since is None or row.get("version", 0) > since)
    given = [{key: row[key] for key in keys if key in row} for row in rows]
    return msgspec.to_builtins(given)
