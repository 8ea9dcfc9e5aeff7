"""The list of snapshots, and views of them for people."""

from collections.abc import Callable
from typing import Annotated, Any

import orjson
from fastapi import Query, Request, Response

from ablstream.engine.engine import Engine
from ablstream.export import FORMATS
from ablstream.serve.conditional import cached, etag_of, not_modified, wait_for_another
from ablstream.serve.overview import intents_of, overview_of
from ablstream.serve.renderings import Rendering
from ablstream.serve.replies import reply
from ablstream.serve.routes import Served, Version, Wait, new_router, shapes
from ablstream.serve.service import Service
from ablstream.store.store import SnapshotInfo

router = new_router("snapshots")


@router.get("/v1/snapshots", responses=shapes.answers(shapes.SNAPSHOTS))
async def list_snapshots(request: Request, service: Served, wait: Wait = 0) -> Response:
    """The snapshots that are kept, oldest first."""
    await wait_for_another(request, service, lambda: _listing(service)[0], wait)
    tag, listing = _listing(service)
    return not_modified(request, tag) or reply(listing, headers={"ETag": tag})


@router.get("/v1/snapshots/{version}/overview")
async def get_overview(request: Request, service: Served, version: Version) -> Response:
    """Intents, rules and classes without the models, as the page shows them."""
    return await _view(request, service, overview_of, service.find_snapshot(version))


@router.get("/v1/intents")
async def list_intents(request: Request, service: Served, version: str = "latest") -> Response:
    """The intents by traffic, each with its keywords, rules and public examples."""
    return await _view(request, service, intents_of, service.find_snapshot(version))


@router.get("/v1/uncovered")
async def uncovered(request: Request, service: Served, version: str = "latest") -> Response:
    """The commonest utterances that are unfamiliar to the grammar."""
    return await _view(request, service, Engine.uncovered, service.find_snapshot(version))


@router.get("/v1/generate")
async def generate(
    service: Served,
    n: Annotated[int, Query(ge=1, le=10_000)] = 10,
    seed: Annotated[int, Query(ge=0)] = 0,
    graph: Annotated[bool, Query(description="Walk the graph: more varied, less fluent.")] = False,
    version: int | None = None,
) -> Response:
    """Utterances drawn at random from the rules."""
    drawn = await service.bulk.run(service.engine.generate, n, seed, version, graph)
    return reply({"utterances": drawn})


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
    return await _view(request, service, Engine.diff, before, after)


async def _view(
    request: Request, service: Service, view: Callable[..., Any], *infos: SnapshotInfo
) -> Response:
    """What `view` makes of these snapshots, as cached JSON."""

    def render() -> Rendering:
        return Rendering(orjson.dumps(view(service.engine, *(info.version for info in infos))))

    return await cached(request, service, etag_of(view.__name__, *infos), render, service.bulk)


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
