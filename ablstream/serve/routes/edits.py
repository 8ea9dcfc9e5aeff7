"""What people decide: edits to the grammar, forgetting, and which snapshot is served."""

from collections.abc import Callable
from typing import Any

from fastapi import Request, Response
from pydantic import AliasChoices, Field, create_model

from ablstream.engine.engine import Engine
from ablstream.learn.edits import holding
from ablstream.serve.bodies import read_body
from ablstream.serve.replies import reply
from ablstream.serve.routes import Served, new_router, shapes
from ablstream.serve.service import Service
from ablstream.text.erased import Erased, Leftover

router = new_router("edits")

_FIELDS: dict[str, Any] = {
    "class_id": (str, Field(validation_alias=AliasChoices("class", "class_id", "intent", "id"))),
    "name": (str, Field(examples=["city"])),
    "phrase": (str, Field(examples=["new york"])),
    "phrases": (list[str], Field(examples=[["rome", "new york"]])),
    "speaker": (str, Field(coerce_numbers_to_str=True)),
    "texts": (str | list[str], Field(validation_alias=AliasChoices("texts", "text"))),
    "version": (int, ...),
}
_ERASED = shapes.object_of(
    **shapes.PUBLISHED["properties"],
    forgotten=shapes.INTEGER,
    erased=shapes.object_of(**dict.fromkeys(Erased.COUNTS, shapes.INTEGER)),
    left=shapes.list_of(shapes.object_of(**dict.fromkeys(Leftover.__annotations__, shapes.STRING))),
)


def _edit(service: Service, verb: Callable[..., Any], **fields: Any) -> dict[str, Any]:
    return service.published(verb(service.engine, *fields.values()))


def _take(service: Service, verb: Callable[..., Any], **fields: Any) -> dict[str, Any]:
    """An edit that takes members from their classes."""
    phrases = fields["phrases"] if "phrases" in fields else [fields["phrase"]]
    exact = verb is not Engine.block
    members = [found for phrase in phrases for found in service.engine.members(phrase, exact)]
    home = fields.get("class_id", "")
    taken = [member for member in members if home not in (member["class"], member["name"])]
    return _edit(service, verb, **fields) | {"taken": taken}


def _erase(service: Service, verb: Callable[..., Any], **fields: Any) -> dict[str, Any]:
    return verb(service.engine, *fields.values()).to_dict() | {"version": service.served}


def _serve(service: Service, verb: Callable[..., Any], **fields: Any) -> dict[str, Any]:
    verb(service.engine, *fields.values())
    return {"version": service.served}


def _post(path: str, call: Callable[..., Any], verb: Any, names: str, summary: str) -> None:
    """A route that passes the JSON fields `names` to the engine's `verb`."""
    model = create_model(verb.__name__, **{name: _FIELDS[name] for name in names.split()})

    async def route(request: Request, service: Served) -> Response:
        # Whatever its Content-Type says, so that a plain `curl -d` works.
        fields = dict(model.model_validate_json(await read_body(request))) if names else {}
        if call is not _serve:
            await service.require_ready()
        threads = service.learning if call is _erase or verb is Engine.publish else service.edits
        try:
            return reply(await threads.run(lambda: call(service, verb, **fields)))
        finally:
            if call is _erase:
                service.renderings.clear()

    body = shapes.takes({"application/json": model.model_json_schema()}) if names else None
    answer = shapes.answers(_ERASED if call is _erase else shapes.PUBLISHED)
    options: dict[str, Any] = {"responses": answer, "openapi_extra": body}
    router.post(f"/v1/{path}", name=verb.__name__, description=summary, **options)(route)


_post("edits/name", _edit, Engine.name, "class_id name", "Name a class or an intent.")
_post("edits/unname", _edit, Engine.unname, "class_id", "Take a name away.")
_post("edits/pin", _take, Engine.pin, "phrase class_id", "Keep a phrase in a class.")
_post("edits/unpin", _edit, Engine.unpin, "phrase", "Leave a phrase to the learner again.")
_post("edits/remove", _edit, Engine.remove, "phrase class_id", "Take a member out of one class.")
_post("edits/unremove", _edit, Engine.unremove, "phrase class_id", "Let a removed member back.")
_post("edits/new_class", _take, Engine.new_class, "name phrases", "Start a named class.")
_post("edits/block", _take, Engine.block, "phrase", "Keep a phrase out of the grammar.")
_post("edits/unblock", _edit, Engine.unblock, "phrase", "Let a blocked phrase back in.")
_post("edits/forget", _erase, Engine.forget, "phrase", "Erase the sentences that hold a phrase.")
_post("edits/forget_speaker", _erase, Engine.forget_speaker, "speaker", "Erase what someone said.")
_post("answers/withdraw", _edit, Engine.withdraw, "texts", "Take back these utterances' answers.")
_post("snapshots", _edit, Engine.publish, "", "Publish now, if anything has changed.")
_post("hold", _serve, Engine.hold, "version", "Serve a kept version as `latest`.")
_post("release", _serve, Engine.release, "", "Serve the newest version as `latest` again.")


@router.get("/v1/hold")
async def held(service: Served) -> Response:
    """The version that is served, and the one that is held, if any."""
    return reply({"served": service.served, "held": service.engine.snapshots.held})


@router.get("/v1/members")
async def members(service: Served, phrase: str, exact: bool = False) -> Response:
    """The members that hold a phrase, which a block would take. With `exact`, only itself."""
    return reply({"members": await service.queries.run(service.engine.members, phrase, exact)})


@router.get("/v1/edits")
async def list_edits(service: Served) -> Response:
    """Names, pins, removals and blocks. Blocks too rare to publish are only counted."""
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
