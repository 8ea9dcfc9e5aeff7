"""Sentences in, live statistics out."""

from fastapi import HTTPException, Request, Response

from ablstream.engine.engine import Engine
from ablstream.serve.replies import reply
from ablstream.serve.routes.parsing import READ_BY, TAKES_RECORDS
from ablstream.serve.routes.router import Router, Served
from ablstream.sources.formats.records import BadRecord
from ablstream.text.batch import Receipt, Rejection

router = Router("sentences")

_LONGEST_KEY = 255
_KEY = {"name": "Idempotency-Key", "in": "header", "schema": {"maxLength": _LONGEST_KEY}}


@router.post("/v1/sentences", openapi_extra=TAKES_RECORDS | {"parameters": [*READ_BY, _KEY]})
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


@router.get("/v1/history")
async def history(service: Served) -> Response:
    """Running counts since the daemon started, for a day at most."""
    return reply({"points": service.history.points})
