"""Decode the values of records. A topic has no file name to give its format."""

import re

from ablstream.config import Settings
from ablstream.sources.formats.records import decode_records
from ablstream.text.batch import Batch

_JSON_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')


def decode_values(values: list[bytes | None], settings: Settings) -> Batch:
    """Under `auto` each value is judged alone, so the result never depends on a batch's bounds."""
    field = settings.text_field
    if settings.input_format != "auto" or b"{" not in b"".join(filter(None, values)):
        return decode_records(values, settings.input_format, field)
    is_json = [bool(value and _JSON_OBJECT.match(value)) for value in values]
    if all(is_json):
        return decode_records(values, "json", field)
    flagged = list(zip(values, is_json, strict=True))
    plain = decode_records([None if flag else value for value, flag in flagged], "text", field)
    objects = decode_records([value if flag else None for value, flag in flagged], "json", field)
    texts = [one or other for one, other in zip(plain.texts, objects.texts, strict=True)]
    return Batch(texts, sorted(plain.rejections + objects.rejections))
