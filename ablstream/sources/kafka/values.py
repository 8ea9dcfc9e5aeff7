"""Decode the values of records. A topic has no file name to give its format."""

import re
from collections.abc import Sequence
from typing import Any

from ablstream.sources.formats.records import BadRecord, as_text, load_json, load_msgpack
from ablstream.sources.formats.utterances import Picker

KEY = "key"  # as --speaker-field, the record's key

# Schema Registry puts a zero byte and a four-byte id before a value.
_JSON = re.compile(rb'(\0....)?(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"', re.DOTALL)
_BINARY = re.compile(
    rb"(?P<framed>\0\0....)|.?[\x01-\x08\x0e-\x1a]|[\x81-\x8f][\xa1-\xbf]", re.DOTALL
)
_MAYBE_NOT_TEXT = re.compile(rb"[{\0-\x08\x0e-\x1a]|\n[\x81-\x8f]")

FRAMED = BadRecord("malformed", "framed by Schema Registry, but not JSON: Avro or Protobuf")
BINARY = BadRecord("malformed", "binary, not text or JSON; for msgpack pass --input-format msgpack")


def decode_values(
    values: Sequence[bytes], keys: Sequence[bytes | None], picker: Picker
) -> list[Any]:
    """Under `auto` each value is judged alone, so the result never depends on a batch's bounds."""
    kind = picker.settings.input_format
    if kind == "msgpack":
        records = list(map(load_msgpack, values))
    elif kind == "text" or (
        kind == "auto" and not _MAYBE_NOT_TEXT.search(b"\n".join([b"", *values]))
    ):
        records = picker.match(list(map(as_text, values)))
    else:
        opened = list(map(_JSON.match, values))
        pairs = list(zip(values, opened, strict=True))
        loaded = iter(load_json([v[5:] if found[1] else v for v, found in pairs if found]))
        records = [next(loaded) if found else _decode_other(v, picker) for v, found in pairs]
    if picker.settings.speaker_field == KEY:
        text = picker.settings.text_field or "text"
        for place, (record, key) in enumerate(zip(records, keys, strict=True)):
            if isinstance(record, dict):
                records[place] = {KEY: key} | record
            elif isinstance(record, str | list):
                records[place] = {KEY: key, text if isinstance(record, str) else "turns": record}
    return records


def _decode_other(value: bytes, picker: Picker) -> Any:
    if binary := _BINARY.match(value):
        return FRAMED if binary["framed"] else BINARY
    is_json = picker.settings.input_format == "json"
    return (load_json([value]) if is_json else picker.match([as_text(value)]))[0]
