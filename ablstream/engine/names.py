"""The names that people gave, and that hold an erased phrase."""

from collections import Counter
from collections.abc import Iterator

import regex

from ablstream.learn.answers import Row
from ablstream.learn.edits import Edits
from ablstream.text.erased import Leftover
from ablstream.text.mentions import Mention

_CAMEL_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")


def is_in_name(mention: Mention, name: str) -> bool:
    """As in `call_ostrow` and `CallOstrow`."""
    lower = name.lower()
    return mention.quickly(lower) or (
        name != lower and mention.quickly(_CAMEL_HUMP.sub(" ", name).lower())
    )


def names_holding(mention: Mention, edits: Edits, answers: list[Row]) -> Iterator[Leftover]:
    for label, name in edits.names.items():
        if is_in_name(mention, name):
            remedy = f"Rename it with `ablstream name {label} NAME`"
            yield Leftover(kind="class" if label[0] == "x" else "intent", name=name, remedy=remedy)
    for (kind, name), count in Counter(pair for row in answers for pair in _names(row)).items():
        if is_in_name(mention, name):
            remedy = (
                f"Change it in {count:,} of the answers that `ablstream answers` prints, "
                "and `teach` those again"
            )
            yield Leftover(kind="slot" if kind == "slot" else "intent", name=name, remedy=remedy)


def without_guesses(mention: Mention, answers: list[Row]) -> list[Row]:
    """A guess keeps the names of its time, and nobody could change them."""
    guessed = {name for row in answers for _, name in _names(row.get("guess", {}))}
    unwanted = {name for name in guessed if is_in_name(mention, name)}
    return [
        {key: value for key, value in row.items() if key != "guess"}
        if any(name in unwanted for _, name in _names(row.get("guess", {})))
        else row
        for row in answers
    ]


def _names(row: Row) -> list[tuple[str, str]]:
    names = [("intent", row["intent"])] if row.get("intent") else []
    return names + sorted({("slot", slot["name"]) for slot in row.get("slots", ())})
