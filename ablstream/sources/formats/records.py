"""Decode records. A bad one is rejected alone, with a cause that never quotes it.

Each decoder first tries the whole batch in a few library calls, and looks at records one by one
only if that fails. Bytes that are not UTF-8 travel as surrogates until `check_text` meets them.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgpack
import orjson

from ablstream.limits import MAX_RECORD_BYTES
from ablstream.text.batch import Reason

LEFT_OUT = ...  # in the place of a record that is no utterance
REJECTED = "\0"  # the one field of a BadRecord that is written as JSON

_MOST_BYTES_A_CHARACTER = 4
_LENIENT = {"strict_map_key": False, "unicode_errors": "surrogateescape"}


class BadRecord(Exception):
    """Stands in the place of a record that cannot be decoded."""

    def __init__(self, reason: Reason, detail: str) -> None:
        self.reason = reason
        self.detail = detail


TOO_LARGE = BadRecord("too_large", f"larger than the limit of {MAX_RECORD_BYTES // 1024} KiB")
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


def are_sound(texts: Sequence[Any]) -> bool:
    """Whether all are strings that surely pass `check_text`."""
    try:
        "".join(texts).encode()
    except (TypeError, UnicodeEncodeError):
        return False
    return max(map(len, texts), default=0) * _MOST_BYTES_A_CHARACTER <= MAX_RECORD_BYTES


def load_json(records: Sequence[bytes]) -> list[Any]:
    try:
        return list(map(orjson.loads, records))
    except orjson.JSONDecodeError:
        return list(map(_load_json, records))


def dump_json(records: list[Any]) -> bytes:
    """A line for each."""
    try:
        return b"".join([orjson.dumps(each, _plain, orjson.OPT_APPEND_NEWLINE) for each in records])
    except TypeError:  # a lone surrogate, or a huge number
        if len(records) == 1:
            return f"{json.dumps(records[0], default=_plain)}\n".encode()
        return b"".join([dump_json([each]) for each in records])


def _plain(value: Any) -> Any:
    if isinstance(value, BadRecord):
        return {REJECTED: [value.reason, value.detail]}
    return [] if value is LEFT_OUT else str(value)


def load_msgpack(record: bytes) -> Any:
    try:
        return msgpack.unpackb(record, **_LENIENT)
    except (ValueError, TypeError, msgpack.UnpackException):
        return BadRecord("malformed", "not valid msgpack") if record else ""


def load_msgpack_values(content: bytes) -> list[Any]:
    """Values that were written one after another. Raises BadRecord if one is broken."""
    unpacker = msgpack.Unpacker(**_LENIENT, max_buffer_size=len(content))
    with suppress(ValueError, TypeError, msgpack.UnpackException):
        unpacker.feed(content)
        values = []
        while unpacker.tell() < len(content):
            values.append(unpacker.unpack())
        return values
    raise BadRecord("malformed", "not valid msgpack")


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
