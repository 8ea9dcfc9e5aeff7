"""The list of snapshots, and views of them for people."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import Field

from ablstream.engine.engine import Engine
from ablstream.export import FORMATS
from ablstream.serve.conditional import cached_json, etag_of, not_modified, wait_for_another
from ablstream.serve.overview import get_overview
from ablstream.serve.replies import reply
from ablstream.serve.routes.router import Router, Served, Wait
from ablstream.serve.service import Service

router = Router("snapshots")
_LIMITS: dict[str, Any] = {
    "count": (int, Field(10, alias="n", ge=1, le=10_000)),
    "seed": (int, Field(0, ge=0)),
}

router.view("/v1/snapshots/{version}/overview", get_overview)
router.view("/v1/intents", Engine.intents, "intents")
router.view("/v1/topics", Engine.topics, "topics")
router.view("/v1/uncovered", Engine.uncovered)
router.expose(
    "GET /v1/generate", Engine.generate, "bulk", key="utterances", needs_trees=False, **_LIMITS
)


@router.get("/v1/snapshots")
async def list_snapshots(
    request: Request,
    service: Served,
    wait: Wait = 0,
    reading: Annotated[list[int] | None, Query()] = None,
) -> Response:
    """The snapshots that are kept, oldest first. A few that one is `reading` stay for a while."""
    service.engine.snapshots.lease(reading or ())
    await wait_for_another(request, service, lambda: _listing(service)[0], wait)
    tag, listing = _listing(service)
    return not_modified(request, tag) or reply(listing, headers={"ETag": tag})


@router.get("/v1/diff")
async def diff(
    request: Request,
    service: Served,
    old: Annotated[str | None, Query(alias="from", description="The one before `to`.")] = None,
    new: Annotated[str, Query(alias="to")] = "latest",
) -> Response:
    """New and lost intents, rules, classes and members between two versions."""
    after = service.find_snapshot(new)
    before = service.find_snapshot(old or str(service.engine.version_before(after.version)))
    compare = partial(service.engine.diff, before.version, after.version)
    return await cached_json(request, service, ("diff", before, after), compare)


def _listing(service: Service) -> tuple[str, dict[str, Any]]:
    latest, kept = service.engine.snapshots.latest, service.engine.snapshots.list()
    held = service.engine.snapshots.held
    listing = {
        "latest": latest and latest.version,
        "held": held,
        "snapshots": [{"version": s.version, "created": s.created, "size": s.size} for s in kept],
        "formats": list(FORMATS),
        "descriptions": {name: known.description for name, known in FORMATS.items()},
    }
    return etag_of(f"list-{held}", *kept), listing
