"""Read a request's body within the limit, and decode it into records."""

import asyncio
import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache
from typing import Any

import msgpack
from fastapi import HTTPException, Request

from ablstream.limits import MAX_BODY_BYTES
from ablstream.text.batch import Batch
from ablstream.text.records import (
    BadRecord,
    decode_lines,
    decode_records,
    split_lines,
    texts_of,
)

_UPLOAD_SECONDS = 300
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


def _too_large() -> HTTPException:
    return HTTPException(413, f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send it in parts.")


async def read_body(request: Request, reserve: Callable[[int], None] | None = None) -> bytes:
    """The body. `reserve` is told the size of each part as it comes, and may raise."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise _too_large()
    parts, size = [], 0
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for part in request.stream():
                size += len(part)
                if size > MAX_BODY_BYTES:
                    raise _too_large()
                if reserve:
                    reserve(len(part))
                parts.append(part)
    except TimeoutError:
        raise HTTPException(408, f"The body took over {_UPLOAD_SECONDS} s to arrive.") from None
    return b"".join(parts)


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
        content = _gunzip(self.content) if self.gzipped else self.content
        if self.kind == "msgpack":
            return self._records(_load_msgpack(content))
        content = _to_utf8(content, self.charset).removeprefix(codecs.BOM_UTF8)
        if b"\n" not in content:  # lines may end in CR alone
            content = content.replace(b"\r", b"\n")
        if self.kind == "lines":
            return self._json_lines(content)
        if self.kind == "json" or (self.kind == "unstated" and _JSON_START.match(content)):
            return self._json(content)
        return decode_lines(content)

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
        return decode_records(split_lines(content), "json", self.text_field)

    def _records(self, values: list[Any]) -> Batch:
        records = []
        for value in values:
            if isinstance(value, dict):
                lists = (value[name] for name in _LIST_FIELDS if isinstance(value.get(name), list))
                value = next(lists, value)
            records += value if isinstance(value, list) else [value]
        return texts_of(records, self.text_field)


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


def _gunzip(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as unpacked:
            content = unpacked.read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise BadRecord("malformed", "not valid gzip") from None
    if len(content) > MAX_BODY_BYTES:
        raise _too_large()
    return content


def _to_utf8(content: bytes, charset: str | None) -> bytes:
    if charset in (None, "utf-8", "utf8"):
        # Parts of these would pass for lines of text.
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in content:
            raise BadRecord("invalid_utf8", "UTF-16; add '; charset=utf-16' to its Content-Type")
        if content.startswith(b"\x1f\x8b"):
            raise BadRecord("invalid_utf8", "gzip; add the header 'Content-Encoding: gzip'")
        return content
    try:
        return content.decode(charset or "").encode()
    except LookupError:
        raise HTTPException(415, "The charset in Content-Type is unknown.") from None
    except UnicodeError:
        raise BadRecord("invalid_utf8", "not in the charset that its Content-Type names") from None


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
