"""Decode a request's body into records, in any of the shapes that people send."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache
from typing import Any

import msgpack
from fastapi import HTTPException, Request

from ablstream.limits import BATCH_BYTES
from ablstream.serve.batches import append
from ablstream.serve.upload import gunzip, read_body, to_utf8
from ablstream.sources.formats.layout import Lines
from ablstream.sources.formats.records import (
    DEFAULT_TEXT_FIELD,
    BadRecord,
    decode_lines,
    texts_of,
)
from ablstream.text.batch import Batch

_MOST_REJECTIONS = 100_000
_RECORDS_A_PART = 10_000
_LIST_FIELDS = ("sentences", "texts")
# An utterance may begin with a bracket, but hardly with a bracket and a quote.
_JSON_START = re.compile(rb'\s*+(?:[\[{]\s*+)++["\]]')
_KINDS = {
    "text/plain": "text",
    "application/json": "json",
    "text/json": "json",
    **{
        f"application/{prefix}{name}": kind
        for prefix in ("", "x-", "vnd.")
        for name, kind in [
            ("msgpack", "msgpack"),
            ("ndjson", "lines"),
            ("jsonl", "lines"),
            ("jsonlines", "lines"),
        ]
    },
    # What clients send when they are told nothing.
    "": "unstated",
    "application/x-www-form-urlencoded": "unstated",
    "application/octet-stream": "unstated",
}


@dataclass(frozen=True)
class Body:
    """Records as they were sent. Reading them is the event loop's job, decoding a thread's."""

    content: bytes
    kind: str
    charset: str | None
    gzipped: bool
    text_field: str | None

    @classmethod
    async def read(
        cls, request: Request, text_field: str | None, reserve: Callable[[int], None] | None = None
    ) -> "Body":
        kind, charset = _content_type(request.headers.get("content-type", ""))
        coding = request.headers.get("content-encoding", "identity").lower()
        if coding not in ("identity", "gzip"):
            raise HTTPException(415, "The only Content-Encoding understood is gzip.")
        text_field = request.query_params.get("text_field", text_field)
        return cls(await read_body(request, reserve), kind, charset, coding == "gzip", text_field)

    def decode(self) -> Batch:
        """Raises BadRecord if the records cannot even be told apart."""
        content = gunzip(self.content) if self.gzipped else self.content
        if self.kind == "msgpack":
            return self._records(_load_msgpack(content))
        content = to_utf8(content, self.charset).removeprefix(codecs.BOM_UTF8)
        if b"\n" not in content:  # lines may end in CR alone
            content = content.replace(b"\r", b"\n")
        if self.kind == "lines":
            return self._json_lines(content)
        if self.kind == "json" or (self.kind == "unstated" and _JSON_START.match(content)):
            return self._json(content)
        return _decode_in_parts(decode_lines, _blocks_of_lines(content))

    def _json(self, content: bytes) -> Batch:
        try:
            return self._records([_load_json(content)])
        except BadRecord:
            # JSON Lines are often sent as JSON. Their first line is a whole value.
            with suppress(BadRecord):
                _load_json(content.lstrip().partition(b"\n")[0])
                return self._json_lines(content)
            raise

    def _json_lines(self, content: bytes) -> Batch:
        return _decode_in_parts(
            lambda block: Lines(self.text_field or DEFAULT_TEXT_FIELD).decode(block, True)[0],
            _blocks_of_lines(content),
        )

    def _records(self, values: list[Any]) -> Batch:
        records = []
        for value in values:
            if isinstance(value, dict):
                lists = (value[name] for name in _LIST_FIELDS if isinstance(value.get(name), list))
                value = next(lists, value)
            records += value if isinstance(value, list) else [value]
        starts = range(0, len(records), _RECORDS_A_PART)
        parts = (records[start : start + _RECORDS_A_PART] for start in starts)
        return _decode_in_parts(lambda part: texts_of(part, self.text_field), parts)


def _blocks_of_lines(content: bytes) -> Iterator[bytes]:
    lines = io.BytesIO(content)
    while block := lines.read(BATCH_BYTES) + lines.readline():
        yield block


def _decode_in_parts(decode: Callable[[Any], Batch], parts: Iterable[Any]) -> Batch:
    """Stops early on garbage: explaining millions of rejections would take gigabytes."""
    batch = Batch([])
    for part in parts:
        append(batch, decode(part))
        if len(batch.rejections) > _MOST_REJECTIONS:
            _, reason, detail = batch.rejections[0]
            raise BadRecord(reason, f"over {_MOST_REJECTIONS:,} bad records; the first: {detail}")
    return batch


@lru_cache(maxsize=64)
def _content_type(header: str) -> tuple[str, str | None]:
    kind = _KINDS.get(header.partition(";")[0].strip().lower())
    if kind is None:
        raise HTTPException(
            415,
            "Send text/plain with one utterance a line, application/json, application/x-ndjson "
            "or application/msgpack.",
        )
    message = Message()
    message["content-type"] = header
    return kind, message.get_content_charset()


def _load_json(content: bytes) -> Any:
    # Unlike orjson, this lets a string with a bad byte through, to be rejected alone.
    try:
        return json.loads(content.decode(errors="surrogateescape"))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadRecord("malformed", f"not valid JSON at {where}") from None
    except (ValueError, RecursionError):
        raise BadRecord("malformed", "JSON that nests too deep or has a huge number") from None


def _load_msgpack(content: bytes) -> list[Any]:
    """One value, or several written one after another."""
    unpacker = msgpack.Unpacker(
        unicode_errors="surrogateescape", strict_map_key=False, max_buffer_size=len(content)
    )
    values, end = [], 0
    try:
        unpacker.feed(content)
        for value in unpacker:
            values.append(value)
            end = unpacker.tell()
    except (ValueError, TypeError, msgpack.UnpackException):
        end = -1
    if end != len(content):
        raise BadRecord("malformed", "not valid msgpack")
    return values
