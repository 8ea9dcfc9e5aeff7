"""What people decide: edits to the grammar, forgetting, and which snapshot is served."""

from typing import Any

from fastapi import Response

from ablstream.engine.engine import Engine
from ablstream.learn.edits import holding
from ablstream.serve.replies import reply
from ablstream.serve.routes.router import Router, Served

router = Router("edits")


@router.get("/v1/hold")
async def held(service: Served) -> Response:
    """The version that is served, and the one that is held, if any."""
    return reply({"served": service.served, "held": service.engine.snapshots.held})


def list_edits(engine: Engine) -> dict[str, Any]:
    """Names, pins, removals and blocks. Blocks too rare to publish are only counted."""
    edits = engine.edits
    dormant = edits.hidden_among([*edits.pins, *edits.removals])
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


def _taken(engine: Engine, **given: Any) -> dict[str, Any]:
    """The members that a block takes from their classes, or a pin, or a new class."""
    phrases = given["phrases"] if "phrases" in given else [given["phrase"]]
    exact, home = given.keys() != {"phrase"}, given.get("class_id", "")
    members = [found for phrase in phrases for found in engine.members(phrase, exact)]
    return {"taken": [each for each in members if home not in (each["class"], each["name"])]}


router.expose("GET /v1/edits", list_edits, "bulk")
router.expose("GET /v1/members", Engine.members, "queries", key="members", needs_trees=False)
router.expose("GET /v1/values", Engine.values, "bulk", key="slots", needs_trees=False)
router.expose("POST /v1/edits/set_values", Engine.set_values, entries=(dict[str, list[str]], ...))
router.expose("POST /v1/edits/set_type", Engine.set_type)
router.expose("POST /v1/edits/remove_values", Engine.remove_values)
router.expose("POST /v1/edits/name", Engine.name)
router.expose("POST /v1/edits/unname", Engine.unname)
router.expose("POST /v1/edits/rename", Engine.rename)
router.expose("POST /v1/edits/pin", Engine.pin, also=_taken)
router.expose("POST /v1/edits/unpin", Engine.unpin)
router.expose("POST /v1/edits/remove", Engine.remove)
router.expose("POST /v1/edits/unremove", Engine.unremove)
router.expose("POST /v1/edits/new_class", Engine.new_class, also=_taken)
router.expose("POST /v1/edits/block", Engine.block, also=_taken)
router.expose("POST /v1/edits/unblock", Engine.unblock)
router.expose("POST /v1/edits/forget", Engine.forget, "learning")
router.expose("POST /v1/edits/forget_speaker", Engine.forget_speaker, "learning")
router.expose("POST /v1/snapshots", Engine.publish, "learning")
router.expose("POST /v1/hold", Engine.hold, needs_trees=False)
router.expose("POST /v1/release", Engine.release, needs_trees=False)
