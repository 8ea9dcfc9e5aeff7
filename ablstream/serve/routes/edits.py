"""What people decide: edits to the grammar, forgetting, and which snapshot is served."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import AliasChoices, BaseModel, Field

from ablstream.engine.editing import Member
from ablstream.engine.engine import Engine
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import holding
from ablstream.serve.replies import reply
from ablstream.serve.routes import new_router
from ablstream.serve.routes.fields import post, publish_with, published, read_fields
from ablstream.serve.service import Service

router = new_router("edits")

ClassId = Annotated[
    str, Field(validation_alias=AliasChoices("class", "class_id", "intent", "id"), examples=["x17"])
]


class Class(BaseModel):
    class_id: ClassId


class Name(Class):
    name: str = Field(examples=["city"])


class Phrase(BaseModel):
    phrase: str = Field(examples=["new york"])


class Pin(Phrase, Class):
    pass


class NewClass(BaseModel):
    name: str = Field(examples=["city"])
    phrases: list[str] = Field(examples=[["rome", "new york"]])


class Speaker(BaseModel):
    speaker: str | int


class Hold(BaseModel):
    version: int


@router.get("/v1/edits")
async def list_edits(request: Request) -> Response:
    """Names, pins, removals and blocks. Blocks too rare to publish are only counted."""
    service = Service.of(request)
    await service.require_ready()
    return reply(await service.bulk.run(_public_edits, service.engine))


def _public_edits(engine: Engine) -> dict[str, Any]:
    edits = engine.edits
    dormant = edits.blocked_among([*edits.pins, *edits.removals])
    blocks = [phrase for phrase in edits.blocks if _is_public(engine, phrase)]
    return {
        "names": edits.names,
        "pins": {phrase: label for phrase, label in edits.pins.items() if phrase not in dormant},
        "removals": {
            phrase: labels
            for phrase, labels in edits.removals.items()
            if phrase not in dormant and _is_public(engine, phrase)
        },
        "blocks": blocks,
        "hidden_blocks": len(edits.blocks) - len(blocks) + len(edits.hashed_blocks),
    }


def _is_public(engine: Engine, phrase: str) -> bool:
    """A pinned phrase was published on purpose."""
    return bool(holding(engine.edits.pins, [phrase])) or engine.phrase(phrase)["count"] > 0


@router.get("/v1/members")
async def members(request: Request, phrase: str, exact: bool = False) -> Response:
    """The members that hold a phrase, which a block would take. With `exact`, only itself."""
    service = Service.of(request)
    return reply({"members": await service.queries.run(service.engine.members, phrase, exact)})


async def _apply(request: Request, verb: Callable[..., Snapshot], *arguments: Any) -> Response:
    return reply(await publish_with(request, verb, *arguments))


async def _members(request: Request, phrases: list[str], exact: bool) -> list[Member]:
    service = Service.of(request)
    return await service.queries.run(
        lambda: [found for phrase in phrases for found in service.engine.members(phrase, exact)]
    )


@post(router, "/v1/edits/name", Name)
async def name(request: Request) -> Response:
    """Name a class or an intent, and publish."""
    edit = await read_fields(request, Name)
    return await _apply(request, Engine.name, edit.class_id, edit.name)


@post(router, "/v1/edits/unname", Class)
async def unname(request: Request) -> Response:
    """Take a name away, and publish."""
    return await _apply(request, Engine.unname, (await read_fields(request, Class)).class_id)


@post(router, "/v1/edits/pin", Pin)
async def pin(request: Request) -> Response:
    """Keep a phrase in a class, and publish. `taken` says which class it left."""
    edit = await read_fields(request, Pin)
    homes = await _members(request, [edit.phrase], exact=True)
    taken = [home for home in homes if edit.class_id not in (home["class"], home["name"])]
    answer = await publish_with(request, Engine.pin, edit.phrase, edit.class_id)
    return reply(answer | {"taken": taken})


@post(router, "/v1/edits/unpin", Phrase)
async def unpin(request: Request) -> Response:
    """Leave a pinned phrase to the learner again, and publish."""
    return await _apply(request, Engine.unpin, (await read_fields(request, Phrase)).phrase)


@post(router, "/v1/edits/remove", Pin)
async def remove(request: Request) -> Response:
    """Take one member out of one class, and publish."""
    edit = await read_fields(request, Pin)
    return await _apply(request, Engine.remove, edit.phrase, edit.class_id)


@post(router, "/v1/edits/unremove", Pin)
async def unremove(request: Request) -> Response:
    """Let a removed member back into its class, and publish."""
    edit = await read_fields(request, Pin)
    return await _apply(request, Engine.unremove, edit.phrase, edit.class_id)


@post(router, "/v1/edits/new_class", NewClass)
async def new_class(request: Request) -> Response:
    """Start a named class with these phrases, and publish. `taken` says where they were."""
    edit = await read_fields(request, NewClass)
    taken = await _members(request, edit.phrases, exact=True)
    answer = await publish_with(request, Engine.new_class, edit.name, edit.phrases)
    return reply(answer | {"taken": taken})


@post(router, "/v1/edits/block", Phrase)
async def block(request: Request) -> Response:
    """Keep a phrase out of the grammar, and publish. `taken` lists the members that held it."""
    phrase = (await read_fields(request, Phrase)).phrase
    taken = await _members(request, [phrase], exact=False)
    return reply(await publish_with(request, Engine.block, phrase) | {"taken": taken})


@post(router, "/v1/edits/unblock", Phrase)
async def unblock(request: Request) -> Response:
    """Let a blocked phrase back in, and publish."""
    return await _apply(request, Engine.unblock, (await read_fields(request, Phrase)).phrase)


@post(router, "/v1/edits/forget", Phrase)
async def forget(request: Request) -> Response:
    """Erase the sentences that hold a phrase, and publish. `forgotten` is their number."""
    return await _erase(request, Engine.forget, (await read_fields(request, Phrase)).phrase)


@post(router, "/v1/edits/forget_speaker", Speaker)
async def forget_speaker(request: Request) -> Response:
    """Erase what one speaker said, and publish. `forgotten` counts the sentences."""
    speaker = (await read_fields(request, Speaker)).speaker
    return await _erase(request, Engine.forget_speaker, str(speaker))


async def _erase(request: Request, verb: Callable[[Engine, str], int], what: str) -> Response:
    service = Service.of(request)
    await service.require_ready()
    try:
        forgotten = await service.learning.run(verb, service.engine, what)
    finally:
        service.renderings.clear()
    return reply({"forgotten": forgotten, "version": service.served})


@post(router, "/v1/snapshots")
async def publish(request: Request) -> Response:
    """Publish now, if anything has changed since the last snapshot."""
    service = Service.of(request)
    await service.require_ready()
    return reply(published(service, await service.learning.run(service.engine.publish)))


@post(router, "/v1/hold", Hold)
async def hold(request: Request) -> Response:
    """Serve a kept version as `latest`, while learning goes on."""
    service = Service.of(request)
    await service.edits.run(service.engine.hold, (await read_fields(request, Hold)).version)
    return reply({"version": service.served})


@router.get("/v1/hold")
async def held(request: Request) -> Response:
    """The version that is served, and the one that is held, if any."""
    service = Service.of(request)
    return reply({"served": service.served, "held": service.engine.snapshots.held})


@post(router, "/v1/release")
async def release(request: Request) -> Response:
    """Serve the newest version as `latest` again."""
    service = Service.of(request)
    await service.edits.run(service.engine.release)
    return reply({"version": service.served})
