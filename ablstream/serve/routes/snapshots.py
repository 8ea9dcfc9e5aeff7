"""The list of snapshots, and views of them for people."""

from typing import Annotated, Any

import orjson
from fastapi import Query, Request, Response

from ablstream.errors import NoSnapshotError
from ablstream.export import FORMATS
from ablstream.grammar.diff import diff_snapshots, uncovered_of
from ablstream.serve.conditional import cached, etag_of, not_modified, wait_for_another
from ablstream.serve.overview import intents_of, overview_of
from ablstream.serve.renderings import Rendering
from ablstream.serve.replies import reply
from ablstream.serve.routes import Version, Wait, new_router, shapes
from ablstream.serve.service import Service

router = new_router("snapshots")


@router.get("/v1/snapshots", responses=shapes.answers(shapes.SNAPSHOTS))
async def list_snapshots(request: Request, wait: Wait = 0) -> Response:
    """The snapshots that are kept, oldest first."""
    service = Service.of(request)
    await wait_for_another(request, lambda: _listing(service)[0], wait)
    tag, listing = _listing(service)
    return not_modified(request, tag) or reply(listing, headers={"ETag": tag})


@router.get("/v1/snapshots/{version}/overview")
async def get_overview(request: Request, version: Version) -> Response:
    """Intents, rules and classes without the models, as the page shows them."""
    service = Service.of(request)
    info = service.find_snapshot(version)
    return await cached(
        request,
        etag_of("overview", info),
        lambda: Rendering(orjson.dumps(overview_of(service.engine.snapshots.load(info.version)))),
    )


@router.get("/v1/intents")
async def list_intents(request: Request, version: str = "latest") -> Response:
    """The intents by traffic, each with its keywords, rules and public examples."""
    service = Service.of(request)
    info = service.find_snapshot(version)

    def render() -> Rendering:
        intents = intents_of(service.engine.snapshots.load(info.version).grammar)
        return Rendering(orjson.dumps({"version": info.version, "intents": intents}))

    return await cached(request, etag_of("intents", info), render)


@router.get("/v1/diff")
async def diff(
    request: Request,
    old: Annotated[str | None, Query(alias="from", description="The one before `to`.")] = None,
    new: Annotated[str, Query(alias="to")] = "latest",
) -> Response:
    """New and lost intents, rules, classes and members between two versions."""
    service = Service.of(request)
    snapshots = service.engine.snapshots
    after = service.find_snapshot(new)
    earlier = [info for info in snapshots.list() if info.version < after.version]
    if old is None and not earlier:
        raise NoSnapshotError(f"No snapshot before version {after.version} is kept.")
    before = earlier[-1] if old is None else service.find_snapshot(old)

    def render() -> Rendering:
        changes = diff_snapshots(snapshots.load(before.version), snapshots.load(after.version))
        return Rendering(orjson.dumps(changes.to_dict()))

    return await cached(request, etag_of("diff", before, after), render)


@router.get("/v1/uncovered")
async def uncovered(request: Request, version: str = "latest") -> Response:
    """The commonest utterances that the grammar does not yet accept."""
    service = Service.of(request)
    info = service.find_snapshot(version)
    return reply(uncovered_of(await service.bulk.run(service.engine.snapshots.load, info.version)))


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
