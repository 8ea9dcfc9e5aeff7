"""Questions out, answers in, and how well the model does."""

from typing import Literal

import orjson
from fastapi import Response
from pydantic import Field

from ablstream.engine.engine import Engine
from ablstream.serve.replies import JSON_LINES, YAML, reply
from ablstream.serve.routes.router import Router, Served
from ablstream.teach.rasa import write_rasa

router = Router("teaching")
_COUNT = (int, Field(10, alias="n"))

router.expose("GET /v1/suggestions", Engine.suggest, key="suggestions", count=_COUNT)
router.expose("GET /v1/skips", Engine.skipped, "queries", key="skipped", needs_trees=False)
router.expose("POST /v1/skips", Engine.skip)
router.expose("POST /v1/skips/withdraw", Engine.unskip)
router.expose("POST /v1/answers", Engine.teach, labelled="answers")
router.expose("POST /v1/answers/withdraw", Engine.withdraw)
router.expose("GET /v1/accuracy", Engine.accuracy, "queries", needs_trees=False)
router.expose("GET /v1/estimate", Engine.estimate, "bulk")
router.expose("POST /v1/test", Engine.test, "bulk", labelled="labelled", needs_trees=False)


@router.get("/v1/answers")
async def list_answers(
    service: Served, format: Literal["json", "jsonl", "rasa"] = "json", since: int | None = None
) -> Response:
    """The answers, oldest first, or those given `since` a version.

    Rasa's format leaves out those without an intent.
    """

    def render() -> Response:
        rows = service.engine.answers(since)
        if format == "rasa":
            content = write_rasa(row for row in rows if "intent" in row)
            return Response(content, media_type=YAML)
        if format == "jsonl":
            lines = b"".join(orjson.dumps(row) + b"\n" for row in rows)
            return Response(lines, media_type=JSON_LINES)
        return reply({"answers": rows})

    return await service.queries.run(render)
