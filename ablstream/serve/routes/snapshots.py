"""Views of a snapshot, for people."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from ablstream.engine.engine import Engine
from ablstream.grammar.model import PhraseClass
from ablstream.grammar.rules.render import as_typed
from ablstream.serve.replies import reply
from ablstream.serve.routes.router import Router, Served

router = Router("snapshots")
_LIMITS: dict[str, Any] = {
    "count": (int, Field(10, alias="n", ge=1, le=10_000)),
    "seed": (int, Field(0, ge=0)),
}


def get_overview(engine: Engine, version: int) -> dict[str, Any]:
    """Intents and classes. Members are pairs, as JavaScript reorders an object's numeric keys."""
    snapshot = engine.snapshot(version)
    grammar = snapshot.grammar
    # Either form splits into the member's own words again, so the page can send it back.
    write = as_typed if snapshot.tokenizer.name == "unicode" else str
    classes = [
        {
            "id": label,
            "name": found.name,
            "slot": found.slot,
            "open": found.open,
            "uses": sum(found.members.values()) + found.unknown,
            "members": [(write(member), uses) for member, uses in found.members.items()],
        }
        for label, found in sorted(grammar.classes.items(), key=lambda entry: _rank(entry[1]))
    ]
    taught = snapshot.tagger.names if snapshot.tagger else ()
    named = filter(None, (found.name for found in grammar.classes.values()))
    return {
        "intents": engine.intents(version),
        "sentences": snapshot.sentences,
        "coverage": snapshot.coverage,
        "classes": classes,
        "slots": sorted({*taught, *named}),
        "uncovered": snapshot.uncovered,
    }


def _rank(found: PhraseClass) -> tuple[bool, bool, int]:
    """Named classes, then slots, and of each kind first those with the most to show."""
    return found.name is None, not found.slot, -sum(found.members.values())


router.expose("GET /v1/snapshots/{version}/overview", get_overview, "bulk")
router.expose("GET /v1/intents", Engine.intents, "bulk", key="intents")
router.expose("GET /v1/topics", Engine.topics, "bulk", key="topics")
router.expose("GET /v1/uncovered", Engine.uncovered, "bulk")
router.expose("GET /v1/generate", Engine.generate, "bulk", key="utterances", **_LIMITS)


@router.get("/v1/diff")
async def diff(
    service: Served,
    old: Annotated[str | None, Query(alias="from", description="The one before `to`.")] = None,
    new: Annotated[str, Query(alias="to")] = "latest",
) -> Response:
    """New and lost intents, rules, classes and members between two versions."""
    after = service.find_snapshot(new).version
    before = service.find_snapshot(old).version if old else None
    return reply(await service.bulk.run(service.engine.diff, before, after))
