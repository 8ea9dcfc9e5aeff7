"""Decode a request's body with the readers of files, as its headers and its query say."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from email.message import Message
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

import msgpack
from fastapi import HTTPException, Request
from starlette.datastructures import QueryParams

from ablstream.config import READING, Settings
from ablstream.errors import InputError, SettingsError
from ablstream.limits import BATCH_BYTES, MAX_BODY_BYTES
from ablstream.sources.formats.checks import JUDGED_LINES, check_fields
from ablstream.sources.formats.compression import decompressed, is_compressed
from ablstream.sources.formats.lines import in_utf8
from ablstream.sources.formats.reading import stream_batches
from ablstream.sources.formats.records import (
    LENIENT_MSGPACK,
    NOT_MSGPACK,
    BadRecord,
    as_text,
    load_json,
)
from ablstream.sources.formats.utterances import Picker
from ablstream.text.batch import Batch

_MOST_REJECTIONS = 100_000
_RECORDS_A_PART = 10_000
_FORM = re.compile(rb"(?:\w+=[^&\n]*+&)*text=.*")  # curl also gives a form's type to plain text
_SELECTING = ("speaker_field", "where", "line_pattern")
# By the last part of the media type, so that application/x-ndjson and text/json need no entry.
_FORMATS = {
    **dict.fromkeys(["json", "ndjson", "jsonl", "jsonlines"], "json"),
    **{"msgpack": "msgpack", "csv": "csv", "tab-separated-values": "tsv", "yaml": "rasa"},
    **{"vtt": "subtitles", "subrip": "subtitles"},
    **dict.fromkeys(["", "plain", "www-form-urlencoded", "octet-stream"], "auto"),
    **dict.fromkeys(["gzip", "bzip2", "xz", "zstd"], "auto"),
}


@dataclass(frozen=True)
class Body:
    """Records as they were sent. Reading them is the event loop's job, decoding a thread's."""

    content: bytes
    picker: Picker
    media_type: str

    @classmethod
    async def read(cls, request: Request, settings: Settings, *, parsing: bool = False) -> "Body":
        """The query outranks the daemon's settings, of which `parsing` takes only the field."""
        media_type, charset = _content_type(request.headers.get("content-type", ""))
        asked = request.query_params.multi_items()  # also spelt as the flags are
        query = QueryParams([(name.replace("-", "_"), value) for name, value in asked])
        as_is = parsing and media_type == "plain"
        options: dict[str, Any] = {
            "input_format": "text" if as_is else _FORMATS[media_type],
            "encoding": charset,
        }
        inherited = ("text_field",) if parsing else ("text_field", *_SELECTING)
        options |= {name: getattr(settings, name) for name in inherited}
        options |= {name: query[name] for name in {*options, *_SELECTING} & query.keys()}
        where = tuple(filter(None, query.getlist("where") or options.get("where", ())))
        try:
            picker = _picker(parsing, **options | {"where": where})
        except SettingsError as error:
            raise HTTPException(400 if query else 415, str(error)) from None
        return cls(await read_body(request), picker, media_type)

    @classmethod
    def of(cls, text: str, speaker: str | None) -> "Body":
        """One utterance that came by another protocol."""
        record = {"text": text, "speaker": speaker} if speaker else text
        picker = _picker(False, input_format="json", text_field="text", speaker_field="speaker")
        return cls(json.dumps(record).encode(), picker, "json")

    def to_learn(self, settings: Settings) -> "Body":
        """A body that was parsed, as it is fed: with its speakers, and a chat's new turns only."""
        options = {name: getattr(self.picker.settings, name) for name in READING}
        options["speaker_field"] = options["speaker_field"] or settings.speaker_field
        return replace(self, picker=_picker(False, **options))

    @property
    def is_packed(self) -> bool:
        return bool(is_compressed(self.content))

    def decode(self) -> Batch:
        """Raises BadRecord if the records cannot even be told apart."""
        batch = Batch([])
        try:
            for part in self._parts(unpacked(self.content)):
                batch.extend(part)
                # Explaining millions of rejections would take gigabytes.
                if len(batch.rejections) > _MOST_REJECTIONS:
                    _, reason, detail = batch.rejections[0]
                    count = f"over {_MOST_REJECTIONS:,} bad records"
                    raise BadRecord(reason, f"{count}; the first: {detail}")
        except InputError as error:
            raise BadRecord("malformed", f"refused, as it {error}") from None
        return batch

    def _parts(self, content: bytes) -> Iterator[Batch]:
        settings = self.picker.settings
        if settings.input_format == "msgpack":
            yield from self._pick(_msgpack_values(content))
            return
        if self.media_type == "www-form-urlencoded" and _FORM.fullmatch(content):
            fields = parse_qsl(as_text(content), keep_blank_values=True, errors="surrogateescape")
            yield from self._pick([dict(fields)])
            return
        value = None
        unstated = settings.input_format == "auto" and content.startswith((b'{"', b'["', b"[{"))
        if (unstated and not self.picker.pattern) or (
            settings.input_format == "json" and self.media_type == "json"
        ):
            (value,) = load_json([b"".join(in_utf8(iter([content]), settings.encoding))])
            if not isinstance(value, BadRecord):
                yield from self._pick([value] if content.strip() else [])
                return
        if b"\n" not in content and settings.encoding == "utf-8":  # lines may end in CR alone
            content = content.replace(b"\r", b"\n")
        chunks = (content[at : at + BATCH_BYTES] for at in range(0, len(content), BATCH_BYTES))
        for part in stream_batches(chunks, "body", self.picker, "post"):
            if value and part.rejections and not any(part.texts):
                raise value  # nor is it JSON Lines, which are often sent as JSON
            value = None
            yield part

    def _pick(self, values: list[Any]) -> Iterator[Batch]:
        records = self.picker.turns(values, 2)
        check_fields(records[:JUDGED_LINES], self.picker, live=True)
        for at in range(0, len(records), _RECORDS_A_PART):
            yield self.picker.pick(records[at : at + _RECORDS_A_PART])


async def read_body(request: Request, most: int = MAX_BODY_BYTES) -> bytes:
    if request.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "zstd"):
        raise HTTPException(415, "The Content-Encoding may be gzip or zstd.")
    _check_size(int(request.headers.get("content-length", 0)), most)
    content = bytearray()
    async for part in request.stream():
        content += part
        _check_size(len(content), most)
    return bytes(content)


def unpacked(body: bytes) -> bytes:
    content = bytearray()
    for part in decompressed(iter([body])):
        content += part
        _check_size(len(content))
    return bytes(content)


def _check_size(size: int, most: int = MAX_BODY_BYTES) -> None:
    if size > most:
        raise HTTPException(413, f"The body is over {most / 2**20:g} MiB. Send it in parts.")


def _msgpack_values(content: bytes) -> list[Any]:
    unpacker, values = msgpack.Unpacker(**LENIENT_MSGPACK, max_buffer_size=len(content)), []
    try:
        unpacker.feed(content)
        while unpacker.tell() < len(content):
            values.append(unpacker.unpack())
    except (ValueError, TypeError, msgpack.UnpackException):
        raise replace(NOT_MSGPACK) from None
    return values


@lru_cache(maxsize=64)
def _picker(parsing: bool, **options: Any) -> Picker:
    return Picker(Settings(**options), parsing=parsing)


@lru_cache(maxsize=64)
def _content_type(header: str) -> tuple[str, str]:
    name = header.partition(";")[0].strip().lower().rpartition("/")[2]
    if (name := name.removeprefix("x-").removeprefix("vnd.")) not in _FORMATS:
        raise HTTPException(
            415,
            "Send text/plain, application/json, application/x-ndjson, application/msgpack, "
            "text/csv, text/vtt or application/yaml. Archives and workbooks are read from files.",
        )
    message = Message()
    message["content-type"] = header
    return name, message.get_content_charset("utf-8")
