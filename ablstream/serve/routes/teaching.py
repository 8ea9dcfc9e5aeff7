"""Questions out, answers in, and how well the model does."""

from typing import Annotated, Literal

import orjson
from fastapi import HTTPException, Query, Request, Response
from pydantic import AliasChoices, BaseModel, Field

from ablstream.engine.engine import Engine
from ablstream.serve.replies import reply
from ablstream.serve.routes import new_router, shapes
from ablstream.serve.routes.fields import post, publish_with, read_fields
from ablstream.serve.service import Service
from ablstream.serve.upload import read_body
from ablstream.teach.rasa import write_rasa

router = new_router("teaching")


class Texts(BaseModel):
    texts: str | list[str] = Field(validation_alias=AliasChoices("texts", "text"))


async def _read_labelled(request: Request) -> str:
    content = await read_body(request)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise HTTPException(400, f"line {line}: it is not UTF-8") from None


@router.get("/v1/suggestions")
async def suggest(
    request: Request, n: Annotated[int, Query(description="How many.")] = 10
) -> Response:
    """The stored utterances most worth labelling, each with the present guess."""
    service = Service.of(request)
    await service.require_ready()
    return reply({"suggestions": await service.edits.run(service.engine.suggest, n)})


@router.post(
    "/v1/answers", responses=shapes.answers(shapes.PUBLISHED), openapi_extra=shapes.TAKES_LABELLED
)
async def teach(request: Request) -> Response:
    """Take all of the answers or none, and publish."""
    return reply(await publish_with(request, Engine.teach, await _read_labelled(request)))


@router.get("/v1/answers")
async def list_answers(
    request: Request, format: Literal["json", "jsonl", "rasa"] = "json"
) -> Response:
    """The answers, oldest first. Rasa's format leaves out those without an intent."""
    service = Service.of(request)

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


@post(router, "/v1/answers/withdraw", Texts)
async def withdraw(request: Request) -> Response:
    """Take back the answers for these utterances, and publish."""
    texts = (await read_fields(request, Texts)).texts
    return reply(await publish_with(request, Engine.withdraw, texts))


@router.get("/v1/accuracy")
async def accuracy(request: Request) -> Response:
    """Scores of the guesses for the newest answers, each made before its answer was taken."""
    service = Service.of(request)
    return reply(await service.queries.run(service.engine.accuracy))


@router.post("/v1/test", openapi_extra=shapes.TAKES_LABELLED)
async def test(request: Request, version: int | None = None) -> Response:
    """Score a snapshot on labelled utterances. They are not learned from."""
    service, labelled = Service.of(request), await _read_labelled(request)
    return reply(await service.bulk.run(service.engine.test, labelled, version))
