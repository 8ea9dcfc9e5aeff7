"""Gather labelled utterances from files and folders, a file's content or a program's objects."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from ablstream.config import Settings
from ablstream.errors import InputError
from ablstream.sources.formats.json_values import json_lines
from ablstream.sources.formats.lines import whole_lines
from ablstream.sources.formats.reading import format_of
from ablstream.sources.formats.records import LEFT_OUT, BadRecord, load_json
from ablstream.sources.formats.table import NoHeader, find_table
from ablstream.teach import fields
from ablstream.teach.fields import FOREIGN, MARKED, PLACE, Item
from ablstream.teach.reader import FileError, Reader, place_in
from ablstream.text.rasa import NOTE, NoExamples, has_headings, has_markup, read_markup, read_rasa

# A string or bytes are a file's content. A path may be a folder's.
Labelled = str | bytes | PathLike[str] | Iterable[Mapping[str, Any] | PathLike[str]]

_MOST_RECORDS = 500_000  # with lookups' entries. Each costs far more memory than its bytes
_OPENING = re.compile(
    r"(?:\s*+(?:#|//).*+)*+\s*+(?:(?P<json>[{\[])|(?P<rasa>---|\w+:\s)|(?P<csv>))"
)
_LOOKUP = re.compile(r"(?i)(?:^|/)lookup(?:s|[_-]tables)?/([\w-]+)\.txt$")  # named after its slot
_NAME_FIRST = re.compile(r"\[(\w+) : ([^\[\]]+)\]")  # as MASSIVE and SLURP mark a slot
_PLATFORMS = {
    "a Dialogflow export": r'"(userSays|isTemplate|trainingPhrases|defaultTimezone)"\s*:',
    "a LUIS or CLU export": r'"(luis_schema_version|projectFileVersion|startPos)"\s*:',
    "an Amazon Lex export": r'"(sampleUtterances|importType)"\s*:',
    "a Watson Assistant export": r'"(dialog_nodes|counterexamples|learning_opt_out)"\s*:',
    "an Alexa interaction model": r'"(interactionModel|languageModel)"\s*:',
    "a Botpress export": r'"utterances"\s*:\s*\{',
    "a file of Home Assistant's sentence templates": r"\n +- sentences:\s*\n",
    "a Snips dataset": r'"automatically_extensible"\s*:|(?m:^type: intent\s+name:)'
    r'|\{\s*"text"\s*:\s*"[^"]*"\s*\}\s*,\s*\{[^{}]*"entity"\s*:',
    "a Wit.ai export": r'\A\s*\{\s*"(data|utterances)"(?s:.*?)"(value"\s*:\s*"\\"|traits"\s*:)',
}
_INSTEAD = (
    "Give a table with the columns text and intent, and slots marked as [Rome](city); "
    "or JSON Lines, or Rasa's YAML"
)


def gather(
    labelled: Labelled,
    text_field: str | None = None,
    intent_field: str | None = None,
    encoding: str | None = None,
) -> list[Item]:
    """All that it says, each with its place. This needs no state, and checks only the form."""
    if isinstance(labelled, Mapping):
        raise TypeError("expected a list of answers, not one answer")
    settings = Settings(text_field=text_field, encoding=encoding or "utf-8")
    reader = _Labels(settings, intent_field, is_posted=isinstance(labelled, str | bytes))
    if isinstance(labelled, str | bytes):
        data = labelled.encode(errors="surrogatepass") if isinstance(labelled, str) else labelled
        reader.read("", iter([data]))
    else:
        for number, each in enumerate([labelled] if isinstance(labelled, PathLike) else labelled):
            if isinstance(each, PathLike):
                reader.open(Path(each))
            else:
                reader.add("", f"answer {number + 1}", each)
    _settle_slots(reader.items)  # a Rasa project's files are one whole
    for item in reader.items:
        if isinstance(slots := item.get("slots"), list | tuple):
            item["slots"] = [fields.slot_of(slot, item.get("text", "")) for slot in slots]
    return reader.items


class _Labels(Reader):
    def __init__(self, settings: Settings, intent_field: str | None, is_posted: bool) -> None:
        super().__init__(settings.encoding, is_posted)
        self._picker, self._intent_field = fields.LabelPicker(settings), intent_field

    def add(self, name: str, place: str, record: Any, **more: Any) -> None:
        try:
            if isinstance(record, BadRecord):
                raise InputError(record.detail)
            found = fields.items_in(record, self._picker, self._intent_field)
            items = list(islice(found, _MOST_RECORDS + 1))
        except InputError as error:
            error.args = (f"{place}: {error}",)
            raise
        self._check_room(len(items))
        for number, item in enumerate(items, 1):
            inner = f", item {number}" * (len(items) > 1)
            self.items.append({PLACE: place_in(name, place + inner)} | item | more)

    def take(self, name: str, text: str, kind: str | None) -> None:
        if name.lower().endswith(".md") and not has_headings(text):
            raise NoExamples('has no heading such as "## intent:NAME"')
        if (kind := kind or format_of(name, self._picker.settings)) == "auto":
            kind = "rasa" if has_headings(text) else next(_OPENING.finditer(text)).lastgroup
        for platform, sign in _PLATFORMS.items():
            if re.search(sign, text):
                raise InputError(f"is {platform}. {_INSTEAD}")
        self._check_room(0 if kind == "json" else text.count("\n"))
        if lookup := _LOOKUP.search(name):
            for line, said in enumerate(map(str.strip, text.splitlines()), 1):
                entry = {PLACE: place_in(name, f"line {line}"), "lookup": lookup[1], "text": said}
                self.items += [entry] if said else []
        elif kind == "json":
            self._read_json(name, text)
        elif kind == "rasa":
            others: list[tuple[int, Item]] = []
            for line, row in [*read_rasa(text, others), *others]:
                self.items.append(_marked(row) | {PLACE: place_in(name, f"line {line}")})
        elif text.strip():
            self._read_table(name, text)

    def _read_json(self, name: str, text: str) -> None:
        values = b"".join(json_lines(iter([text.encode()]), unfinished=False, strict=True))
        self._check_room(values.count(b"\n"))
        records = load_json(values.split(b"\n")[:-1])
        lines = [number for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        first = len(self.items)
        for at, record in enumerate(records):
            place = f"line {lines[at]}" if len(lines) == len(records) else f"record {at + 1}"
            self.add(name, place, record)
        if isinstance(records and records[0], dict) and PLACE in records[0]:
            return  # a client has gathered them
        if any(item.get(FOREIGN) for item in self.items[first:]):
            self.items[first:] = [item | {FOREIGN: True} for item in self.items[first:]]
        _read_markup(self.items[first:])
        _settle_slots(self.items[first:])

    def _read_table(self, name: str, text: str) -> None:
        block = b"".join(whole_lines(iter([text.encode()])))
        table, first = find_table(block, self._picker, live=False), len(self.items)
        fields.check_header(table.names)
        column, (rows, _) = table.names[table.column], table.decode(block[table.start :], True)
        for number, row in enumerate(rows, table.records_above + 1):
            if isinstance(row, dict):
                cells = {n: fields.cell_value(n, cell) for n, cell in row.items()}
                if len(texts := fields.examples_in(column, row[column])) > 1:
                    self.note(place_in(name, f"row {number}"), "Cells split into several examples")
                for text in texts:
                    self.add(name, f"row {number}", cells | {column: text}, **{FOREIGN: True})
            elif row is not LEFT_OUT:
                self.add(name, f"row {number}", row)
        _read_markup(self.items[first:])
        _settle_slots(self.items[first:])
        if not any(item.get("intent") or item.get("slots") for item in self.items[first:]):
            del self.items[first:]
            found = fields.listing(table.names, live=False)
            raise NoHeader(f'has no labels in a column "intent"{found}; see --intent-field')

    def wants(self, name: str) -> bool:
        is_known = _LOOKUP.search(name) or re.search(r"(?i)\.(xlsx|parquet|(?<!readme\.)md)$", name)
        if is_known or format_of(name, self._picker.settings) in ("json", "csv", "tsv", "rasa"):
            return True
        self.note(name, "Files passed over, as they are no table, JSON or YAML")
        return False

    def _check_room(self, records: int) -> None:
        if len(self.items) + records > _MOST_RECORDS:
            raise InputError(f"passes the limit of {_MOST_RECORDS:,} records for all files")


def _read_markup(items: list[Item]) -> None:
    """In a file that marks slots within its texts. An answer of ours has offsets instead."""
    unmarked = [i for i in items if fields.is_example(i) and not (i.get("slots") or i.get(MARKED))]
    texts = [_NAME_FIRST.sub(r"[\2](\1)", str(item["text"])) for item in unmarked]
    for item, text in zip(unmarked, texts, strict=True) if any(map(has_markup, texts)) else ():
        if item.get(FOREIGN):
            try:
                item |= _marked(read_markup(text))
            except InputError as error:
                raise FileError(f"{item[PLACE]}: {error}") from None
        elif has_markup(text) and "slots" not in item:
            item[NOTE] = 'Examples with no "slots", whose [text](name) is taken as words'


def _settle_slots(items: list[Item]) -> None:
    """Where nothing at all is marked, nobody looked for slots."""
    has_slots = any(item.get(MARKED) for item in items)
    for item in items:
        if (marked := item.pop(MARKED, None)) is not None and has_slots and not item.get("slots"):
            item["slots"] = marked


def _marked(row: Item) -> Item:
    """Markup cannot be miscounted, so each slot gets the text that vouches for its offsets."""
    slots = row.pop("slots", None) or []
    marked = [slot | {"text": row["text"][slot["start"] : slot["end"]]} for slot in slots]
    return row | {FOREIGN: True, MARKED: marked}
