"""The names that people gave: changing one, and finding those that hold an erased phrase."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import regex

from ablstream.errors import EditError
from ablstream.learn.answers import Row
from ablstream.learn.edits import Edits
from ablstream.teach.checks import check_name
from ablstream.text.erased import Leftover
from ablstream.text.mentions import Mention

Kind = Literal["intent", "slot"]  # a named class is a slot

_CAMEL_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")


def renamed(
    edits: Edits, answers: list[Row], old: str, new: str, kind: Kind | None
) -> tuple[Edits, list[Row], dict[str, str]]:
    """Also returns the intent's old and new name, unless it joins another. Roles follow a slot."""
    given = {
        label: ("slot" if label[0] == "x" else "intent", n) for label, n in edits.names.items()
    }
    used = {*given.values(), *(pair for row in answers for pair in _names(row))}
    used |= {("slot", name) for name in edits.values.slots}
    changes = {
        (its_kind, name): check_name(new and new + name[len(old) :], its_kind, EditError)
        for its_kind, name in used
        if kind in (None, its_kind)
        and (name == old or (its_kind == "slot" and name.startswith(f"{old}.")))
    }
    if not changes:
        raise EditError(f"No {kind or 'intent or slot'} is called {old!r}.")
    if len({its_kind for its_kind, _ in changes}) > 1:
        raise EditError(f"{old!r} is both an intent and a slot. Say which, with --kind.")

    def slot(name: str) -> str:
        return changes.get(("slot", name), name)

    def change(row: Row) -> Row:
        row = dict(row)
        if ("intent", row.get("intent")) in changes:
            row["intent"] = new
        if "slots" in row:
            row["slots"] = [each | {"name": slot(each["name"])} for each in row["slots"]]
        if "spans" in row:
            row["spans"] = [[start, end, slot(name)] for start, end, name in row["spans"]]
        return row | {"guess": change(row["guess"])} if "guess" in row else row

    names = {label: changes.get(pair, pair[1]) for label, pair in given.items()}
    moved = {old: new} if ("intent", old) in changes and ("intent", new) not in used else {}
    values = edits.values.renamed({name: slot(name) for _, name in changes if slot(name) != name})
    return replace(edits, names=names, values=values), list(map(change, answers)), moved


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
    used = [pair for row in answers for pair in _names(row)]
    for kind, name in dict.fromkeys(used + [("slot", slot) for slot in edits.values.slots]):
        if is_in_name(mention, name):
            remedy = "Change it with `ablstream rename OLD NEW`"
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
