"""Decode records into text. A bad record is rejected alone, with a cause that never quotes it.

Each decoder first tries the whole batch in a few library calls, and looks at records one by one
only if that fails.
"""

import codecs
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import msgpack
import orjson

from ablstream.config import InputFormat
from ablstream.errors import SettingsError
from ablstream.limits import MAX_RECORD_BYTES
from ablstream.text.batch import Batch, Reason, Rejection

DEFAULT_TEXT_FIELD = "text"

_MOST_BYTES_A_CHARACTER = 4


class BadRecord(Exception):
    """Raised by a decoder of one record, for `decode_each` to turn into a rejection."""

    def __init__(self, reason: Reason, detail: str) -> None:
        self.reason = reason
        self.detail = detail


def decode_lines(data: bytes) -> Batch:
    """One text for each line, blank ones too. Only LF and CRLF end a line.

    >>> decode_lines(b"to rome\\r\\n\\nto oslo").texts
    ['to rome', '', 'to oslo']
    """
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    try:
        texts = data.decode().split("\n")
    except UnicodeDecodeError:
        return decode_each(split_lines(data), _decode_text)
    if not texts[-1]:
        texts.pop()
    return Batch(texts) if _all_small(texts) else decode_each(texts, check_text)


def split_lines(data: bytes) -> list[bytes]:
    """The lines of `data`, whose last one may lack its line feed."""
    return data.removesuffix(b"\n").split(b"\n") if data else []


def decode_records(
    records: Sequence[bytes | None], input_format: InputFormat, text_field: str | None
) -> Batch:
    """One text for each record. An absent or empty record is blank text, not an error."""
    if input_format in ("csv", "tsv"):
        raise SettingsError(f"--input-format {input_format} is for files, not for single records")
    values = [record or b"" for record in records]
    if input_format in ("auto", "text"):
        return decode_each(values, _decode_text)
    if max(map(len, values), default=0) <= MAX_RECORD_BYTES:
        load = orjson.loads if input_format == "json" else msgpack.unpackb
        try:
            return texts_of(list(map(load, values)), text_field)
        except (ValueError, msgpack.UnpackException):
            pass
    decode = _decode_json if input_format == "json" else _decode_msgpack
    return decode_each(values, lambda value: _text_of(decode(value), text_field))


def texts_of(objects: Sequence[Any], text_field: str | None) -> Batch:
    """The text of each decoded object: a string itself, or an object's `text_field`.

    >>> texts_of(["hello", {"user": {"said": "to rome"}}], "user.said").texts
    ['hello', 'to rome']
    """
    try:
        if objects and isinstance(objects[0], str):
            texts = list(objects)
        else:
            texts = list(map(itemgetter(text_field or DEFAULT_TEXT_FIELD), objects))
        "".join(texts).encode()  # raises on anything but strings, and on lone surrogates
        if _all_small(texts):
            return Batch(texts)
    except (LookupError, TypeError, UnicodeEncodeError):
        pass
    return decode_each(objects, partial(_text_of, text_field=text_field))


def decode_each(records: Iterable[Any], decode: Callable[[Any], str]) -> Batch:
    """Apply `decode` to each record. Where it raises BadRecord, the record is rejected."""
    batch = Batch([])
    for place, record in enumerate(records):
        try:
            batch.texts.append(decode(record))
        except BadRecord as bad:
            batch.texts.append("")
            batch.rejections.append(Rejection(place, bad.reason, bad.detail))
    return batch


def check_text(text: str) -> str:
    """Return `text`, unless it is too large or UTF-8 cannot hold it."""
    try:
        check_size(len(text.encode()))
    except UnicodeEncodeError:
        raise BadRecord("invalid_utf8", "not valid UTF-8") from None
    return text


def check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise BadRecord("too_large", f"larger than the limit of {MAX_RECORD_BYTES // 1024} KiB")


def _all_small(texts: list[str]) -> bool:
    return max(map(len, texts), default=0) * _MOST_BYTES_A_CHARACTER <= MAX_RECORD_BYTES


def _decode_text(record: bytes) -> str:
    check_size(len(record))
    try:
        return record.decode()
    except UnicodeDecodeError as error:
        raise BadRecord("invalid_utf8", f"not valid UTF-8 at byte {error.start + 1}") from None


def _decode_json(record: bytes) -> Any:
    text = _decode_text(record).removeprefix("\ufeff")
    try:
        return orjson.loads(text) if text.strip() else ""
    except orjson.JSONDecodeError as error:
        raise BadRecord("malformed", f"not valid JSON at character {error.pos + 1}") from None


def _decode_msgpack(record: bytes) -> Any:
    check_size(len(record))
    try:
        return msgpack.unpackb(record, strict_map_key=False) if record else ""
    except UnicodeDecodeError:
        raise BadRecord("invalid_utf8", "holds a string that is not valid UTF-8") from None
    except (ValueError, TypeError, msgpack.UnpackException):
        raise BadRecord("malformed", "not valid msgpack") from None


def _text_of(value: Any, text_field: str | None) -> str:
    name = text_field or DEFAULT_TEXT_FIELD
    if isinstance(value, dict):
        value = field_of(value, name)
        if value is None:
            raise BadRecord("missing_field", f'has no field "{name}" (see --text-field)')
        if not isinstance(value, str | bytes):
            raise BadRecord("missing_field", f'the field "{name}" is not a string')
    if isinstance(value, bytes):  # older msgpack writers send strings as bytes
        return _decode_text(value)
    if not isinstance(value, str):
        raise BadRecord("malformed", "neither a string nor an object")
    return check_text(value)


def field_of(fields: dict[Any, Any], name: str) -> Any:
    """The value of a field, or None. Dots reach into nested objects."""
    if name in fields:
        return fields[name]
    outer, dot, inner = name.partition(".")
    nested = fields.get(outer)
    return field_of(nested, inner) if dot and isinstance(nested, dict) else None
