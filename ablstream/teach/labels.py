"""Check labelled utterances, and say what was skipped or changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from unicodedata import normalize

from ablstream.errors import InputError
from ablstream.grammar.model import entity_of
from ablstream.grammar.slots.tagger import MAX_SLOT_NAMES
from ablstream.learn.answers import Row
from ablstream.teach.checks import Unplaceable, Wordless, check_answer
from ablstream.teach.fields import FOREIGN, PLACE, Item, is_example
from ablstream.teach.files import Labelled, gather
from ablstream.teach.reader import Report, summed_up, warn
from ablstream.text.rasa import NOTE
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import Tokenizer

MAX_ANSWERS = 50_000

Values = dict[str, dict[str, list[str]]]  # slot -> canonical value -> other ways to say it

_MUST_AGREE = {"intent": "another intent", "spans": "other slots", "public": 'another "public"'}


class Labels(NamedTuple):
    """`rows` are checked and masked.

    `values` is what Rasa's synonyms, lookups and annotations say of slots' values, as they wrote
    it: not masked, and a lookup's entry with no other way to say it. A slot's name has no role
    there, so `city` also stands for `city.origin`.
    """

    rows: list[Row]
    values: Values


def read_labels(
    labelled: Labelled,
    tokenizer: Tokenizer,
    public: bool = False,
    distinct: bool = False,
    report: Report = warn,
    **reading: str | None,
) -> Labels:
    """The InputError for a bad answer gives its place and the cause. See `gather` for `reading`.

    With `distinct`, as for teaching, the same words have one answer. No report quotes a text.
    """
    items, rows = gather(labelled, **reading), list[Row]()
    noted = [item for item in items if NOTE in item]
    firsts: dict[str, tuple[str, Row]] = {}
    names: dict[str, tuple[str, str]] = {}
    for item in items:
        place = str(item[PLACE])
        try:
            if (row := _checked(item, tokenizer, public, noted)) is None:
                continue
            if len(rows) == MAX_ANSWERS:
                raise InputError(f"the limit is {MAX_ANSWERS:,} answers")
            _check_accents(row, place, names)
            where, first = firsts.setdefault(fold(row["words"]), (place, row))
            if row is first or not distinct:
                rows.append(row)
            elif what := [w for key, w in _MUST_AGREE.items() if row.get(key) != first.get(key)]:
                where = where.removeprefix(place.rpartition(": ")[0] + ": ")  # in the same file
                if not item.get(FOREIGN):
                    raise InputError(
                        f"{where} has the same words, but {what[0]}. "
                        "Keep one of them: case and punctuation do not tell utterances apart"
                    )
                note = f"Examples skipped, as an earlier one has the same words but {what[0]}"
                noted.append({NOTE: note, PLACE: f"{place}, after {where}"})
            else:
                noted.append(item | {NOTE: "Examples skipped, as they repeat an earlier one"})
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    values, notes = _values(items, noted), summed_up(noted)
    if not (rows or (distinct and values)):
        raise InputError(" ".join(["There is no answer in it.", *notes]))
    if distinct:
        check_limits(rows)
    for note in notes:
        report(note)
    return Labels(rows, values)


def check_limits(rows: Collection[Row]) -> None:
    if len(rows) > MAX_ANSWERS:
        raise InputError(f"A state holds at most {MAX_ANSWERS:,} answers.")
    if len({slot["name"] for row in rows for slot in row.get("slots", ())}) > MAX_SLOT_NAMES:
        raise InputError(f"A state holds at most {MAX_SLOT_NAMES} slot names.")


def _checked(item: Item, tokenizer: Tokenizer, public: bool, noted: list[Item]) -> Row | None:
    if not is_example(item):
        return None
    row = note = None
    if item.get(FOREIGN) and item.get("intent") is None and not item.get("slots"):
        note = None if NOTE in item else "Examples skipped, as they have no label"
    else:
        try:
            row = check_answer(item, tokenizer, public)
            if row["text"] != item["text"]:
                note = "Examples whose personal details were masked"
        except Wordless:
            note = "Examples skipped, as they have no word"
        except Unplaceable:
            if not item.get(FOREIGN):
                raise
            note = (
                "Examples whose slots are left out, as one splits a word, holds none or shares one"
            )
            row = _checked(item | {"slots": None, NOTE: note}, tokenizer, public, noted)
    if note:
        noted.append(item | {NOTE: note})
    return row


def _check_accents(row: Row, place: str, first: dict[str, tuple[str, str]]) -> None:
    """Two names that nobody can tell apart would split an intent or a slot in silence."""
    for name in (row.get("intent", ""), *(span[2] for span in row.get("spans", ()))):
        earlier, spelled = first.setdefault(normalize("NFC", name), (place, name))
        if name != spelled:
            raise InputError(
                f"{earlier} has the name {name!r} with its accents encoded another way: "
                f"{spelled!a}, and here {name!a}"
            )


def _values(items: list[Item], noted: list[Item]) -> Values:
    """A synonym names no slot. It goes to those that hold its value, or any way to say that."""
    found: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    holders: dict[str, set[str]] = defaultdict(set)
    synonyms: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        if "synonym" in item:
            synonyms[_spaced(item["synonym"])].append(item)
        for slot, said, value in _said_of_values(item):
            holders[_key(said)].add(slot)
            if isinstance(value, dict | list):
                noted.append(item | {NOTE: "Values left out, as they are no text"})
            elif value not in (None, ""):
                holders[_key(str(value))].add(slot)
                found[slot][_spaced(value)][_spaced(said)] = None
    for value, own in synonyms.items():
        ways = [_spaced(item.get("text")) for item in own]
        if not (slots := set().union(*(holders[_key(text)] for text in (value, *ways)))):
            noted.append(own[0] | {NOTE: "Synonyms left out, as no slot has their value"})
        for slot in sorted(slots):
            found[slot][value].update(dict.fromkeys(ways))
    values = {}
    for slot, entries in found.items():
        others = {value: [way for way in ways if way != value] for value, ways in entries.items()}
        meant = {_key(way) for ways in others.values() for way in ways}
        values[slot] = {v: ways for v, ways in others.items() if ways or _key(v) not in meant}
    return values


def _key(text: str) -> str:
    return _spaced(text).casefold()


def _spaced(value: Any) -> str:
    return " ".join(str(value).split())


def _said_of_values(item: Item) -> Iterator[tuple[str, str, Any]]:
    """A slot, a text that fills it, and the value of that text if one is given."""
    text = str(item.get("text"))
    if "lookup" in item:
        yield str(item["lookup"]), text, text
    with suppress(
        KeyError, TypeError, ValueError, OverflowError, AttributeError
    ):  # if it was skipped
        for slot in item["slots"]:
            said = text[int(slot["start"]) : int(slot["end"])]
            yield entity_of(slot["name"]), said, slot.get("value")
