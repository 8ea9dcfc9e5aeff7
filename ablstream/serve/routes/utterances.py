"""Utterances in: to be parsed, or to be learned from."""

import math
import re
from collections.abc import AsyncIterator
from dataclasses import fields
from typing import Annotated, Literal

from fastapi import HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from ablstream.config import READING, Settings
from ablstream.export.parse_output import FORMATS, parse_whole
from ablstream.grammar.parse import Parser
from ablstream.serve.bodies import Body
from ablstream.serve.replies import JSON_LINES, YAML, reply
from ablstream.serve.routes.router import Parsing, Router, Served, takes
from ablstream.serve.service import QUICK_PARSE_BYTES
from ablstream.sources.formats.records import BadRecord
from ablstream.text.batch import Batch, Receipt, Rejection

parsing, feeding = Router("parsing"), Router("sentences")

_PARSE_SLICE = 1000
_LONGEST_KEY = 255
_KEY = {"name": "Idempotency-Key", "in": "header", "schema": {"maxLength": _LONGEST_KEY}}
_RECORDS = {"examples": [["fly to rome", {"text": "fly to new york"}]]}
_TAKES_RECORDS = takes(
    {
        "text/plain": {"type": "string", "description": "One utterance a line."},
        **dict.fromkeys(["application/json", "application/msgpack", JSON_LINES], _RECORDS),
    }
)
_READ_BY = [
    {"name": each.name, "in": "query", "schema": {}, "description": each.metadata["help"]}
    for each in fields(Settings)
    if each.name in READING
]


@parsing.post("/v1/parse", openapi_extra=_TAKES_RECORDS | {"parameters": _READ_BY})
async def parse(
    request: Request,
    service: Parsing,
    version: int | None = None,
    format: Literal["json", "brackets", "abl", "rasa"] = "json",
    intents: Annotated[list[str] | None, Query(description="Those allowed, as A,B.")] = None,
    expect: Annotated[str | None, Query(description="The slot that was just asked for.")] = None,
    now: Annotated[str | None, Query(description="In ISO 8601, for dates and times.")] = None,
    learn: Annotated[bool, Query(description="false exempts it from --learn-parsed.")] = True,
) -> Response:
    """A line for each utterance, in order, or Rasa's training data."""
    body = await Body.read(request, service.engine.settings, parsing=True)
    if learn:
        service.overhear(body)
    media_type = {"json": JSON_LINES, "rasa": YAML}.get(format, "text/plain")

    def prepare() -> tuple[Parser, list[Batch]]:
        try:
            parser, batch = service.engine.snapshots.load(version).parser, body.decode()
        except BadRecord as bad:
            raise HTTPException(400, f"The body is {bad.detail}.") from None
        # An unescaped + in an address arrives as a space.
        zoned = now and re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d)", r"\1+", now)
        parser = parser.given(intents and ",".join(intents), expect, zoned)
        # An answer is many times the size of its request, so it is made and sent in parts.
        return parser, batch.cut([_PARSE_SLICE] * math.ceil(len(batch.texts) / _PARSE_SLICE))

    def write_whole() -> bytes:
        return parse_whole(*prepare(), format)

    is_quick = len(body.content) <= QUICK_PARSE_BYTES and not body.is_packed
    if is_quick and format == "json" and not body.picker.pattern:  # others may compile, or be slow
        return Response(await service.run_quick(write_whole), media_type=media_type)
    if is_quick or format == "rasa":
        threads = service.queries if is_quick else service.exports
        return Response(await threads.run(write_whole), media_type=media_type)

    parser, slices = await service.bulk.run(prepare)

    async def write_slices() -> AsyncIterator[bytes]:
        for batch in slices:
            yield (await service.bulk.run(FORMATS[format], parser, batch)).lines

    return StreamingResponse(write_slices(), media_type=media_type)


@feeding.post("/v1/sentences", openapi_extra=_TAKES_RECORDS | {"parameters": [*_READ_BY, _KEY]})
async def add_sentences(request: Request, service: Served) -> Response:
    """Learn from utterances. The answer comes once they are on disk."""
    key = request.headers.get("idempotency-key") or None
    if key and len(key) > _LONGEST_KEY:
        raise HTTPException(400, f"Idempotency-Key is longer than {_LONGEST_KEY} characters.")
    try:
        return reply(_describe(await service.intake.add(request, key)))
    except BadRecord as bad:
        receipt = Receipt(0, 0, [Rejection(0, bad.reason, bad.detail)])
        return reply({"error": f"The body is {bad.detail}.", **_describe(receipt)}, 400)


def _describe(receipt: Receipt) -> dict[str, object]:
    return {
        "accepted": receipt.accepted,
        "skipped": receipt.skipped,
        "rejected": [
            {"index": record, "reason": reason, "detail": detail}
            for record, reason, detail in receipt.rejections
        ],
    }
