"""The engine's calls for slots' catalogues and types."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any, get_args

from ablstream.engine.core import Core
from ablstream.errors import EditError
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.values.model import NO_VALUES, Values, joined
from ablstream.grammar.values.typed import Type, check_language
from ablstream.learn.edits import Edits
from ablstream.teach.catalogues import (
    MAX_CHARACTERS,
    Entries,
    as_catalogue,
    check_size,
    read_entries,
)
from ablstream.teach.checks import check_name
from ablstream.teach.reader import Report, warn
from ablstream.text.tokenizer import Tokenizer


class SlotValues(Core):
    def values(self, slot: str | None = None) -> list[dict[str, Any]]:
        """Each slot's type and count of values, or with `slot` its own `entries` as well."""
        newest = self.snapshots.newest()
        values = (newest and newest.values) or NO_VALUES
        if slot is not None:
            _require(values, slot)
        rows: list[dict[str, Any]] = []
        for name in values.slots if slot is None else [slot]:
            (type, language), own = values.types.get(name, (None, None)), values.catalogue(name)
            rows.append({"slot": name, "type": type, "language": language, "count": len(own)})
            if slot is not None:
                rows[-1]["entries"] = {value: ways[1:] for value, ways in own.items()}
        return rows

    def set_values(
        self, slot: str, entries: Entries | PathLike[str], *, report: Report = warn
    ) -> Snapshot:
        """Replace a slot's catalogue, and publish. `entries` has the ways to say each value."""
        slot, notes = check_name(slot, "slot", EditError), list[str]()
        if isinstance(entries, PathLike):
            entries = read_entries(entries, slot, report=report)
        if not (catalogue := as_catalogue(slot, entries, self.tokenizer, notes.append)):
            raise EditError(" ".join(["There is no value.", *notes]))
        for note in notes:
            report(note)
        return self._change(lambda old: replace(old, listed=old.listed | {slot: catalogue}))

    def set_type(self, slot: str, type: Type, language: str = "en") -> Snapshot:
        """Read a slot as a number, a duration or a date and time in that language, and publish."""
        slot = check_name(slot, "slot", EditError)
        if type not in get_args(Type):
            raise EditError(f"Unknown type. Choose from {', '.join(get_args(Type))}.")
        check_language(language := language.replace("_", "-"))
        return self._change(lambda old: replace(old, types=old.types | {slot: (type, language)}))

    def remove_values(self, slot: str) -> Snapshot:
        """Take away a slot's catalogue, synonyms and type, and publish."""
        _require(self._publisher.edits.values, slot)
        return self._change(lambda old: old.renamed({slot: None}))

    def _change(self, changed: Callable[[Values], Values]) -> Snapshot:
        with self._publisher.composing():
            edits = self._publisher.edits
            return self._publisher.change(_with(edits, changed(edits.values)))


def with_taught(
    edits: Edits, given: dict[str, dict[str, list[str]]], tokenizer: Tokenizer, report: Report
) -> Edits:
    """With the synonyms and lookups that came with answers."""
    taught = dict(edits.values.taught)
    for slot, entries in given.items():
        if catalogue := as_catalogue(slot, entries, tokenizer, report):
            name = check_name(slot, "slot")
            taught[name] = joined(taught.get(name, {}), catalogue)
    return _with(edits, replace(edits.values, taught=taught)) if given else edits


def _with(edits: Edits, values: Values) -> Edits:
    if values.to_dict() == edits.values.to_dict():
        return edits
    for slot in values.slots:
        check_size(values.catalogue(slot))
    if sum(map(len, values.texts())) > MAX_CHARACTERS:
        raise EditError(f"A state's catalogues hold at most {MAX_CHARACTERS:,} characters.")
    return replace(edits, values=values)


def _require(values: Values, slot: str) -> None:
    if slot not in values.slots:
        others = ", ".join(values.slots) or "none"
        raise EditError(f"The slot {slot!r} has no values or type. Those that do: {others}.")
