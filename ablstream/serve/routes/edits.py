"""What people decide: edits to the grammar, forgetting, and which snapshot is served."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Request, Response
from pydantic import AliasChoices, BaseModel, Field

from ablstream.engine.engine import Engine
from ablstream.grammar.snapshot import Snapshot
from ablstream.serve.replies import reply
from ablstream.serve.routes import new_router, shapes
from ablstream.serve.service import Service
from ablstream.serve.upload import read_body

router = new_router("edits")

Fields = TypeVar("Fields", bound=BaseModel)
ClassId = Annotated[
    str, Field(validation_alias=AliasChoices("class", "class_id"), examples=["x17"])
]


class Class(BaseModel):
    class_id: ClassId


class Name(Class):
    name: str = Field(examples=["city"])


class Phrase(BaseModel):
    phrase: str = Field(examples=["new york"])


class Pin(Phrase, Class):
    pass


class Hold(BaseModel):
    version: int


def _post(path: str, fields: type[BaseModel] | None = None) -> Any:
    body = shapes.takes({"application/json": fields.model_json_schema()}) if fields else None
    return router.post(path, responses=shapes.answers(shapes.PUBLISHED), openapi_extra=body)


async def _read(request: Request, fields: type[Fields]) -> Fields:
    """Whatever its Content-Type says, so that a plain `curl -d` works."""
    return fields.model_validate_json(await read_body(request))


async def _apply(request: Request, verb: Callable[..., Snapshot], *arguments: Any) -> Response:
    service = Service.of(request)
    await service.require_ready()
    snapshot = await service.edits.run(verb, service.engine, *arguments)
    return reply({"version": snapshot.version})


@router.get("/v1/edits")
async def list_edits(request: Request) -> Response:
    """Names, pins and blocks. Blocked phrases that are too rare to publish are only counted."""
    service = Service.of(request)
    await service.require_ready()
    return reply(await service.bulk.run(_public_edits, service.engine))


def _public_edits(engine: Engine) -> dict[str, Any]:
    edits = engine.edits
    blocks = [phrase for phrase in edits.blocks if engine.phrase(phrase)["count"]]
    hidden = len(edits.blocks) - len(blocks)
    return {"names": edits.names, "pins": edits.pins, "blocks": blocks, "hidden_blocks": hidden}


@_post("/v1/edits/name", Name)
async def name(request: Request) -> Response:
    """Name a class, and publish."""
    edit = await _read(request, Name)
    return await _apply(request, Engine.name, edit.class_id, edit.name)


@_post("/v1/edits/unname", Class)
async def unname(request: Request) -> Response:
    """Take a class's name away, and publish."""
    return await _apply(request, Engine.unname, (await _read(request, Class)).class_id)


@_post("/v1/edits/pin", Pin)
async def pin(request: Request) -> Response:
    """Keep a phrase in a class, and publish."""
    edit = await _read(request, Pin)
    return await _apply(request, Engine.pin, edit.phrase, edit.class_id)


@_post("/v1/edits/unpin", Phrase)
async def unpin(request: Request) -> Response:
    """Leave a pinned phrase to the learner again, and publish."""
    return await _apply(request, Engine.unpin, (await _read(request, Phrase)).phrase)


@_post("/v1/edits/block", Phrase)
async def block(request: Request) -> Response:
    """Keep a phrase out of the grammar, and publish."""
    return await _apply(request, Engine.block, (await _read(request, Phrase)).phrase)


@_post("/v1/edits/unblock", Phrase)
async def unblock(request: Request) -> Response:
    """Let a blocked phrase back in, and publish."""
    return await _apply(request, Engine.unblock, (await _read(request, Phrase)).phrase)


@_post("/v1/edits/forget", Phrase)
async def forget(request: Request) -> Response:
    """Erase the sentences that hold a phrase, and publish. `forgotten` is their number."""
    phrase = (await _read(request, Phrase)).phrase
    service = Service.of(request)
    await service.require_ready()
    try:
        forgotten = await service.edits.run(service.engine.forget, phrase)
    finally:
        service.renderings.clear()
    return reply({"forgotten": forgotten, **_latest(service)})


@_post("/v1/snapshots")
async def publish(request: Request) -> Response:
    """Publish now, if anything has changed since the last snapshot."""
    return await _apply(request, Engine.publish)


@_post("/v1/hold", Hold)
async def hold(request: Request) -> Response:
    """Serve a kept version as `latest`, while learning goes on."""
    service = Service.of(request)
    await service.edits.run(service.engine.hold, (await _read(request, Hold)).version)
    return reply(_latest(service))


@_post("/v1/release")
async def release(request: Request) -> Response:
    """Serve the newest version as `latest` again."""
    service = Service.of(request)
    await service.edits.run(service.engine.release)
    return reply(_latest(service))


def _latest(service: Service) -> dict[str, int | None]:
    latest = service.engine.snapshots.latest
    return {"version": latest.version if latest else None}
