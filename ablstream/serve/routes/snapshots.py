"""The list of snapshots, and views of them for people."""

from collections.abc import Callable
from typing import Annotated, Any

import orjson
from fastapi import Query, Request, Response

from ablstream.errors import NoSnapshotError
from ablstream.export import FORMATS
from ablstream.grammar import generate as sampling
from ablstream.grammar.diff import diff_snapshots, uncovered_of
from ablstream.serve.conditional import cached, etag_of, not_modified, wait_for_another
from ablstream.serve.overview import intents_of, overview_of
from ablstream.serve.renderings import Rendering
from ablstream.serve.replies import reply
from ablstream.serve.routes import Served, Version, Wait, new_router, shapes
from ablstream.serve.service import Service
from ablstream.store.store import SnapshotInfo
from ablstream.text.tokenizer import join_words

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
    """The commonest utterances that the grammar does not yet accept."""
    return await _view(request, service, uncovered_of, service.find_snapshot(version))


@router.get("/v1/generate")
async def generate(
    service: Served,
    n: Annotated[int, Query(ge=1, le=10_000)] = 10,
    seed: Annotated[int, Query(ge=0)] = 0,
    graph: Annotated[bool, Query(description="Walk the graph: more varied, less fluent.")] = False,
    version: int | None = None,
) -> Response:
    """Utterances drawn at random from the rules."""

    def draw() -> list[str]:
        grammar = service.engine.snapshots.load(version).grammar
        has_rules = any(intent.rules for intent in grammar.intents.values())
        method = sampling.fill_templates if has_rules and not graph else sampling.generate
        return list(map(join_words, method(grammar, n, seed)))

    return reply({"utterances": await service.bulk.run(draw)})


@router.get("/v1/diff")
async def diff(
    request: Request,
    service: Served,
    old: Annotated[str | None, Query(alias="from", description="The one before `to`.")] = None,
    new: Annotated[str, Query(alias="to")] = "latest",
) -> Response:
    """New and lost intents, rules, classes and members between two versions."""
    after = service.find_snapshot(new)
    earlier = [info for info in service.engine.snapshots.list() if info.version < after.version]
    if old is None and not earlier:
        raise NoSnapshotError(f"No snapshot before version {after.version} is kept.")
    before = earlier[-1] if old is None else service.find_snapshot(old)
    return await _view(request, service, lambda *two: diff_snapshots(*two).to_dict(), before, after)


async def _view(
    request: Request, service: Service, view: Callable[..., Any], *infos: SnapshotInfo
) -> Response:
    """What `view` makes of these snapshots, as cached JSON."""
    snapshots = (service.engine.snapshots.load(info.version) for info in infos)
    tag = etag_of(view.__qualname__, *infos)
    return await cached(
        request, service, tag, lambda: Rendering(orjson.dumps(view(*snapshots))), service.bulk
    )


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
