"""Decide how lines hold records (plain, JSON Lines or a table), and decode them so."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from ablstream.config import InputFormat, Settings
from ablstream.errors import InputError
from ablstream.sources.files.chunks import Chunks
from ablstream.sources.formats.checks import ENOUGH_LINES, check_is_plain, check_is_text, is_most
from ablstream.sources.formats.header import find_table, listing, pick_name
from ablstream.sources.formats.records import (
    DEFAULT_TEXT_FIELD,
    decode_lines,
    decode_records,
    split_lines,
)
from ablstream.sources.formats.table import Table
from ablstream.text.batch import Batch

_FORMATS: dict[str, InputFormat] = {
    "jsonl": "json",
    "ndjson": "json",
    "json": "json",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
}
_SUFFIX = re.compile(r"\.([a-z]+)(?:[._-][\d._-]+)??(?:\.gz)?$")  # also as in log.jsonl.2.gz


@dataclass(frozen=True)
class Lines:
    """The layout of plain text, or of JSON Lines with the text under `key`."""

    key: str | None = None
    start = 0
    records_above = 0

    @property
    def field(self) -> str:
        return "line" if self.key is None else f"key {self.key}"

    def decode(self, block: bytes, final: bool) -> tuple[Batch, int]:
        if self.key is None:
            return decode_lines(block), len(block)
        return decode_records(split_lines(block), "json", self.key), len(block)


# `start` bytes, which hold `records_above` records, come before the first record. `field` tells
# two readings of one file apart. `decode` also returns how many bytes it used.
Layout = Lines | Table


def format_of(name: str, settings: Settings) -> InputFormat:
    """The format that the settings or else a file's name give. "auto" is left for plain text."""
    if settings.input_format == "auto" and (suffix := _SUFFIX.search(name.lower())):
        return _FORMATS.get(suffix[1], "auto")
    return settings.input_format


def choose_layout(head: bytes, name: str, settings: Settings, live: bool) -> Layout:
    """The layout of the input that begins with `head`, or an InputError that says what to pass."""
    input_format = format_of(name, settings)
    if input_format == "msgpack":
        raise InputError("cannot be read as msgpack, which is for Kafka and HTTP")
    lines = [line for line in split_lines(head) if line.strip()]
    check_is_text(head, lines, settings.encoding, live)
    if input_format == "auto":
        check_is_plain(lines)
    if input_format in ("auto", "text") or not head:
        return Lines()
    if input_format == "json":
        return _find_key(lines, settings.text_field, live)
    table = find_table(head, settings.text_field, live)
    rows, _ = table.decode(head[table.start :], False)
    bad = [rejection for rejection in rows.rejections if rejection.reason != "too_large"]
    filled = sum(map(bool, rows.texts))
    if is_most(len(bad), len(bad) + filled, live) and (len(bad) >= ENOUGH_LINES or not filled):
        row = table.records_above + bad[0].record + 1
        raise InputError(f"has rows that mostly do not fit its header: row {row} {bad[0].detail}")
    return table


def decode_blocks(blocks: Chunks, layout: Layout) -> Iterator[tuple[Batch, bytes] | None]:
    """Each batch with the bytes that it came from, and None at a pause."""
    held = b""
    for block in blocks:
        if not block:
            yield None
            continue
        block = held + block
        batch, used = layout.decode(block, False)
        held = block[used:]
        if used:
            yield batch, block[:used]
    if held:
        yield layout.decode(held, True)[0], held


def _find_key(lines: list[bytes], wanted: str | None, live: bool) -> Lines:
    values = list(_json_values(lines))
    objects = [value for value in values if isinstance(value, dict)]
    found = next(filter(None, (pick_name(fields, wanted) for fields in objects)), None)
    layout = Lines(found or wanted or DEFAULT_TEXT_FIELD)
    batch = decode_records(lines, "json", layout.key)
    bad = sum(rejection.reason != "too_large" for rejection in batch.rejections)
    first = lines[0].strip() if lines else b""
    opens_document = first == b"{" or first.startswith(b"[")
    if opens_document and is_most(len(batch.rejections), len(lines), live):
        raise InputError(
            "is one JSON document, not JSON Lines with one record a line; "
            "convert it, as with jq -c '.[]'"
        )
    if any(batch.texts) or not is_most(bad, len(lines), live):
        return layout
    if objects:
        raise InputError(
            f'has no text in a field "{layout.key}"{listing(objects[0], live)}; '
            "pass --text-field NAME, or OUTER.INNER for a nested one"
        )
    raise InputError("is not JSON Lines; pass --input-format text, csv or tsv")


def _json_values(lines: list[bytes]) -> Iterator[Any]:
    for line in lines:
        with suppress(orjson.JSONDecodeError):
            yield orjson.loads(line)
