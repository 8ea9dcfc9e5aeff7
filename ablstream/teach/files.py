"""Gather labelled utterances from files and folders, a file's content or a program's objects."""

import re
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

from ablstream.config import Settings
from ablstream.errors import InputError, LineError
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.files.open_file import OpenFile, name_of
from ablstream.sources.formats.compression import decompressed
from ablstream.sources.formats.documents import members
from ablstream.sources.formats.json_values import json_lines
from ablstream.sources.formats.lines import Chunks, whole_lines
from ablstream.sources.formats.reading import CONTAINER, as_utf8, format_of
from ablstream.sources.formats.records import LEFT_OUT, UNDECODABLE, BadRecord, load_json
from ablstream.sources.formats.table import NoHeader, find_table
from ablstream.teach import fields
from ablstream.teach.fields import FOREIGN, MARKED, PLACE, Item
from ablstream.text.rasa import NOTE, NoExamples, has_markup, read_markup, read_rasa

# A string or bytes are a file's content. A path may be a folder's.
Labelled = str | bytes | PathLike[str] | Iterable[Mapping[str, Any] | PathLike[str]]

_MOST_BYTES = 2 * MAX_BODY_BYTES  # an archive, and what it holds
_MOST_RECORDS = 500_000  # with lookups' entries. Each costs far more memory than its bytes
_OPENING = re.compile(
    r"(?:\s*+(?:#|//).*+)*+\s*+(?:(?P<json>[{\[])|(?P<rasa>---|\w+:\s)|(?P<csv>))"
)
_LOOKUP = re.compile(r"(?i)(?:^|/)lookup(?:s|[_-]tables)?/([\w-]+)\.txt$")  # named after its slot
_PLATFORMS = {
    "a Dialogflow export": r'"(userSays|isTemplate|trainingPhrases|defaultTimezone)"\s*:',
    "a LUIS or CLU export": r'"(luis_schema_version|projectFileVersion|startPos)"\s*:',
    "an Amazon Lex export": r'"(sampleUtterances|importType)"\s*:',
    "a Watson Assistant export": r'"(dialog_nodes|counterexamples|learning_opt_out)"\s*:',
    "an Alexa interaction model": r'"(interactionModel|languageModel)"\s*:',
    "a Botpress export": r'"utterances"\s*:\s*\{',
    "a file of Home Assistant's sentence templates": r"\n +- sentences:\s*\n",
    "Rasa's old Markdown (see `rasa data convert nlu`)": r"## ?intent:.*\s+- (?!intent:)",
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
    reader = _Reader(Settings(text_field=text_field, encoding=encoding or "utf-8"), intent_field)
    if isinstance(labelled, str | bytes):
        reader.is_posted = True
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


class _FileError(InputError):
    """It already names its file."""


class _Reader:
    def __init__(self, settings: Settings, intent_field: str | None) -> None:
        self._picker, self._intent_field = fields.LabelPicker(settings), intent_field
        self._room, self.is_posted = _MOST_BYTES, False
        self.items: list[Item] = []

    def open(self, path: Path, is_named: bool = True) -> None:
        if path.is_dir():
            for inner in sorted(path.rglob("*")):
                if inner.is_file() and "/." not in f"/{inner.relative_to(path).as_posix()}":
                    self.open(inner, is_named=False)
        elif is_named or self._may_hold_labels(str(path)):
            try:
                with closing(OpenFile(str(path), Event())) as file:
                    self.read(name_of(str(path)), file.read(), is_named=is_named)
            except OSError as error:
                raise InputError(f"{path} cannot be read: {error.strerror}") from None

    def read(self, name: str, chunks: Chunks, kind: Any = None, is_named: bool = True) -> None:
        """A file that nobody named is passed over if it holds no utterances."""
        first = len(self.items)
        try:
            content = self._whole(chunks)
            if container := CONTAINER.match(content):
                self._read_members(name, str(container.lastgroup), content)
            else:
                self._read_text(name, content, kind)
        except _FileError:
            raise
        except (InputError, RecursionError) as error:
            cause = "is nested too deeply" if isinstance(error, RecursionError) else str(error)
            cause = cause if re.match("line|row|record", cause) else f"it {cause}"
            is_other = isinstance(error, NoHeader) and not is_named and len(self.items) == first
            if not (is_other or isinstance(error, NoExamples)):
                raise _FileError(f"{name}: {cause}" if name else cause) from None
            self._note(name, f"Files passed over ({cause})")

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
            self.items.append({PLACE: _place(name, place + inner)} | item | more)

    def _whole(self, chunks: Chunks) -> bytes:
        parts = []
        for part in decompressed(chunks):
            parts.append(part)
            self._room -= len(part)
            if self._room < 0:
                raise InputError(f"passes the limit of {_MOST_BYTES >> 20} MiB for all files")
        return b"".join(parts)

    def _read_members(self, name: str, kind: str, content: bytes) -> None:
        if self.is_posted and (kind == "Parquet" or b"xl/workbook.xml" in content):
            # What it holds could be of any size.
            raise InputError("is a workbook or Parquet; give its path, or save it as CSV")
        for inner, chunks, known in members(kind, iter([content])):
            path = "/".join(filter(None, [name, inner]))
            if known or (not inner.endswith("/") and self._may_hold_labels(path)):
                self.read(path, chunks, known, is_named=False)

    def _read_text(self, name: str, content: bytes, kind: str | None) -> None:
        encoding = "utf-8" if kind else self._picker.settings.encoding
        content = b"".join(as_utf8(content, iter([content]), encoding))
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise LineError(content.count(b"\n", 0, error.start) + 1, UNDECODABLE.detail) from None
        if (kind := kind or format_of(name, self._picker.settings)) == "auto":
            kind = next(_OPENING.finditer(text)).lastgroup
        for platform, sign in _PLATFORMS.items():
            if re.search(sign, text):
                raise InputError(f"is {platform}. {_INSTEAD}")
        self._check_room(0 if kind == "json" else text.count("\n"))
        if lookup := _LOOKUP.search(name):
            for line, said in enumerate(map(str.strip, text.splitlines()), 1):
                entry = {PLACE: _place(name, f"line {line}"), "lookup": lookup[1], "text": said}
                self.items += [entry] if said else []
        elif kind == "json":
            self._read_json(name, text)
        elif kind == "rasa":
            others: list[tuple[int, Item]] = []
            for line, row in [*read_rasa(text, others), *others]:
                self.items.append(_marked(row) | {PLACE: _place(name, f"line {line}")})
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
        _settle_slots(self.items[first:])

    def _read_table(self, name: str, text: str) -> None:
        block = b"".join(whole_lines(iter([text.encode()])))
        table, first = find_table(block, self._picker, live=False), len(self.items)
        fields.check_header(table.names)
        column, (rows, _) = table.names[table.column], table.decode(block[table.start :], True)
        is_marked = any(has_markup(row[column]) for row in rows if isinstance(row, dict))
        for number, row in enumerate(rows, table.records_above + 1):
            more: Item = {FOREIGN: True}
            if isinstance(row, dict):
                row = {n: c if n == column else fields.cell_value(n, c) for n, c in row.items()}
                if is_marked:
                    more = _marked(read_markup(number, row[column]))
            if row is not LEFT_OUT:
                self.add(name, f"row {number}", row, **more)
        _settle_slots(self.items[first:])
        if not any(item.get("intent") or item.get("slots") for item in self.items[first:]):
            del self.items[first:]
            found = fields.listing(table.names, live=False)
            raise NoHeader(f'has no labels in a column "intent"{found}; see --intent-field')

    def _may_hold_labels(self, name: str) -> bool:
        is_known = _LOOKUP.search(name) or name.lower().endswith((".xlsx", ".parquet", "nlu.md"))
        if is_known or format_of(name, self._picker.settings) in ("json", "csv", "tsv", "rasa"):
            return True
        self._note(name, "Files passed over, as they are no table, JSON or YAML")
        return False

    def _check_room(self, records: int) -> None:
        if len(self.items) + records > _MOST_RECORDS:
            raise InputError(f"passes the limit of {_MOST_RECORDS:,} records for all files")

    def _note(self, place: str, note: str) -> None:
        self.items.append({PLACE: place, NOTE: note})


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


def _place(name: str, place: str) -> str:
    return f"{name}: {place}" if name else place
