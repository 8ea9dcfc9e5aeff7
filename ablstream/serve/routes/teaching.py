"""Questions out, answers in, and how well the model does."""

from typing import Annotated, Literal

import orjson
from fastapi import HTTPException, Query, Request, Response

from ablstream.serve.bodies import read_body, unpacked
from ablstream.serve.replies import reply
from ablstream.serve.routes import Served, new_router, shapes
from ablstream.teach.rasa import write_rasa

router = new_router("teaching")


def _labelled(body: bytes) -> str:
    content = unpacked(body)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise HTTPException(400, f"line {line}: it is not UTF-8") from None


@router.get("/v1/suggestions")
async def suggest(
    service: Served, n: Annotated[int, Query(description="How many.")] = 10
) -> Response:
    """The stored utterances most worth labelling, each with the present guess."""
    await service.require_ready()
    return reply({"suggestions": await service.edits.run(service.engine.suggest, n)})


@router.post(
    "/v1/answers", responses=shapes.answers(shapes.PUBLISHED), openapi_extra=shapes.TAKES_LABELLED
)
async def teach(
    request: Request,
    service: Served,
    public: Annotated[
        bool, Query(description="The owner wrote these, and publishes them.")
    ] = False,
) -> Response:
    """Take all of the answers or none, and publish."""
    body = await read_body(request)
    await service.require_ready()
    snapshot = await service.edits.run(lambda: service.engine.teach(_labelled(body), public))
    return reply(service.published(snapshot))


@router.get("/v1/answers")
async def list_answers(
    service: Served, format: Literal["json", "jsonl", "rasa"] = "json"
) -> Response:
    """The answers, oldest first. Rasa's format leaves out those without an intent."""

    def render() -> Response:
        rows = service.engine.answers()
        if format == "rasa":
            content = write_rasa(row for row in rows if "intent" in row)
            return Response(content, media_type=shapes.YAML)
        if format == "jsonl":
            lines = b"".join(orjson.dumps(row) + b"\n" for row in rows)
            return Response(lines, media_type=shapes.JSON_LINES)
        return reply({"answers": rows})

    return await service.queries.run(render)


@router.get("/v1/accuracy")
async def accuracy(service: Served) -> Response:
    """Scores of the guesses for the newest answers, each made before its answer was taken."""
    return reply(await service.queries.run(service.engine.accuracy))


@router.post("/v1/test", openapi_extra=shapes.TAKES_LABELLED)
async def test(request: Request, service: Served, version: int | None = None) -> Response:
    """Score a snapshot on labelled utterances. They are not learned from."""
    body = await read_body(request)
    return reply(await service.bulk.run(lambda: service.engine.test(_labelled(body), version)))
