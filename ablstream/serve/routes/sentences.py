"""Sentences in; live statistics and parses out."""

import math
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from ablstream.export.parse_output import FORMATS, write_rasa
from ablstream.grammar.parse import Parser
from ablstream.limits import IDEMPOTENCY_SECONDS
from ablstream.serve.batches import cut
from ablstream.serve.bodies import Body
from ablstream.serve.replies import reply
from ablstream.serve.routes import Served, new_router, shapes
from ablstream.sources.formats.records import BadRecord
from ablstream.text.batch import Batch, Receipt, Rejection

router = new_router("sentences")

_LONGEST_KEY = 255
_QUICK_PARSE_BYTES = 4096
_PARSE_SLICE = 1000
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": shapes.STRING | {"maxLength": _LONGEST_KEY},
    "description": f"A request repeated with this key within {IDEMPOTENCY_SECONDS // 3600} hours "
    "counts once.",
}


@router.post(
    "/v1/sentences",
    responses=shapes.answers(shapes.RECEIPT)
    | {429: {"description": "Intake is behind. Nothing was stored."}},
    openapi_extra=shapes.TAKES_RECORDS
    | {"parameters": [*shapes.TAKES_RECORDS["parameters"], _KEY]},
)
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


@router.get("/v1/phrases", responses=shapes.answers(shapes.object_of(count=shapes.INTEGER)))
async def look_up_phrase(
    service: Served, text: Annotated[str, Query(description="The phrase, as typed.")]
) -> Response:
    """A phrase's count, branching and substitutes, live from the trees.

    A phrase that is too rare to publish is answered like one that was never seen.
    """
    await service.require_ready()
    return reply(await service.queries.run(service.engine.phrase, text))


@router.post(
    "/v1/parse",
    response_class=Response,
    responses=shapes.answers(shapes.ANALYSIS, shapes.JSON_LINES),
    openapi_extra=shapes.TAKES_RECORDS,
)
async def parse(
    request: Request,
    service: Served,
    version: int | None = None,
    format: Literal["json", "brackets", "abl", "rasa"] = "json",
) -> Response:
    """A line for each utterance, in order, or Rasa's training data. Nothing is learned."""
    body = await Body.read(request, service.engine.settings, parsing=True)
    media_type = {"json": shapes.JSON_LINES, "rasa": shapes.YAML}.get(format, "text/plain")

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
