"""Sentences in; live statistics and parses out."""

import math
from collections.abc import AsyncIterator
from dataclasses import fields
from typing import Literal

from fastapi import HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from ablstream.config import READING, Settings
from ablstream.engine.engine import Engine
from ablstream.export.parse_output import FORMATS, write_rasa
from ablstream.grammar.parse import Parser
from ablstream.serve.batches import cut
from ablstream.serve.bodies import Body
from ablstream.serve.replies import JSON_LINES, YAML, reply
from ablstream.serve.routes.router import Router, Served, takes
from ablstream.sources.formats.records import BadRecord
from ablstream.text.batch import Batch, Receipt, Rejection

router = Router("sentences")

_LONGEST_KEY = 255
_QUICK_PARSE_BYTES = 4096
_PARSE_SLICE = 1000
_RECORDS = {"examples": [["fly to rome", {"text": "fly to new york"}]]}
_TAKES_RECORDS = takes(
    {
        "text/plain": {"type": "string", "description": "One utterance a line."},
        **dict.fromkeys(["application/json", "application/msgpack", JSON_LINES], _RECORDS),
    }
)
_READING = [
    {"name": each.name, "in": "query", "schema": {}, "description": each.metadata["help"]}
    for each in fields(Settings)
    if each.name in READING
]
_KEY = {"name": "Idempotency-Key", "in": "header", "schema": {"maxLength": _LONGEST_KEY}}


@router.post("/v1/sentences", openapi_extra=_TAKES_RECORDS | {"parameters": [*_READING, _KEY]})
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


router.expose("GET /v1/phrases", Engine.phrase, "queries")


@router.post("/v1/parse", openapi_extra=_TAKES_RECORDS | {"parameters": _READING})
async def parse(
    request: Request,
    service: Served,
    version: int | None = None,
    format: Literal["json", "brackets", "abl", "rasa"] = "json",
) -> Response:
    """A line for each utterance, in order, or Rasa's training data. Nothing is learned."""
    body = await Body.read(request, service.engine.settings, parsing=True)
    media_type = {"json": JSON_LINES, "rasa": YAML}.get(format, "text/plain")

    def prepare() -> tuple[Parser, list[Batch]]:
        try:
            parser, batch = service.engine.snapshots.load(version).parser, body.decode()
        except BadRecord as bad:
            raise HTTPException(400, f"The body is {bad.detail}.") from None
        # An answer is many times the size of its request, so it is made and sent in parts.
        return parser, cut(batch, [_PARSE_SLICE] * math.ceil(len(batch.texts) / _PARSE_SLICE))

    def write_whole() -> bytes:
        parser, slices = prepare()
        if format != "rasa":
            return b"".join(FORMATS[format](parser, batch).lines for batch in slices)
        return write_rasa(map(parser.write_json, slices))

    is_quick = len(body.content) <= _QUICK_PARSE_BYTES and not body.is_packed
    if is_quick or format == "rasa":  # which groups by intent, and so needs all of its input
        threads = service.queries if is_quick else service.exports
        return Response(await threads.run(write_whole), media_type=media_type)

    parser, slices = await service.bulk.run(prepare)

    async def write_slices() -> AsyncIterator[bytes]:
        for batch in slices:
            yield (await service.bulk.run(FORMATS[format], parser, batch)).lines

    return StreamingResponse(write_slices(), media_type=media_type)
