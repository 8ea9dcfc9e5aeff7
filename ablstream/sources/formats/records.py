"""Decode records. A bad one is rejected alone, with a cause that never quotes it.

Each decoder first tries the whole batch in a few library calls, and looks at records one by one
only if that fails. Bytes that are not UTF-8 travel as surrogates until `check_text` meets them.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgpack
import orjson

from ablstream.limits import MAX_RECORD_BYTES
from ablstream.text.batch import Reason

LEFT_OUT = ...  # in the place of a record that is no utterance
LENIENT_MSGPACK = {"strict_map_key": False, "unicode_errors": "surrogateescape"}


@dataclass(eq=False)
class BadRecord(Exception):
    """Stands in the place of a record that cannot be decoded."""

    reason: Reason
    detail: str


TOO_LARGE = BadRecord("too_large", f"larger than the limit of {MAX_RECORD_BYTES // 1024} KiB")
NOT_MSGPACK = BadRecord("malformed", "not valid msgpack")
UNDECODABLE = BadRecord(
    "invalid_utf8", "not valid in its encoding; name the right one, as in --encoding cp1252"
)


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def text_lines(block: bytes) -> list[str]:
    """Only LF ends a line, and the last may lack it."""
    return as_text(block).removesuffix("\n").split("\n") if block else []


def check_text(text: str) -> str | BadRecord:
    try:
        return text if len(text.encode()) <= MAX_RECORD_BYTES else TOO_LARGE
    except UnicodeEncodeError:
        return UNDECODABLE if len(text.encode(errors="replace")) <= MAX_RECORD_BYTES else TOO_LARGE


def load_json(records: Sequence[bytes]) -> list[Any]:
    try:
        return list(map(orjson.loads, records))
    except orjson.JSONDecodeError:
        return list(map(_load_json, records))


def load_msgpack(record: bytes) -> Any:
    try:
        return msgpack.unpackb(record, **LENIENT_MSGPACK) if record else ""
    except (ValueError, TypeError, msgpack.UnpackException):
        return NOT_MSGPACK


def _load_json(record: bytes) -> Any:
    # Unlike orjson, this takes the NaN that Python writes, and a string with a bad byte.
    text = as_text(record).removeprefix("\ufeff")
    try:
        return json.loads(text) if text.strip() else ""
    except (ValueError, RecursionError) as error:
        line, column = getattr(error, "lineno", 1), getattr(error, "colno", 1)
        place = f"line {line}, column {column}" if "\n" in text else f"character {column}"
        bad = BadRecord("malformed", f"not valid JSON at {place}")
        return TOO_LARGE if len(record) == MAX_RECORD_BYTES + 1 else bad  # as lines are cut
