"""Pull snapshots in any export format, with ETags and long polls."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request, Response
from starlette.requests import ClientDisconnect

from ablstream.engine.memory import release_memory
from ablstream.errors import ExportError, NoSnapshotError
from ablstream.export import FORMATS, Export, export_snapshot
from ablstream.serve.replies import reply
from ablstream.serve.routes.router import Router, Served
from ablstream.serve.service import Service
from ablstream.store.store import SnapshotInfo

router = Router("snapshots")

_WHOLE = ("json", "msgpack")  # the snapshot as it is stored, which takes little time or memory
_LONGEST_WAIT = 3600.0
_ABOUT_WAIT = (
    "Seconds to wait for a snapshot other than the one in If-None-Match or, "
    "without that header, other than the present one."
)


async def _choose(
    request: Request,
    format: Annotated[str | None, Query(json_schema_extra={"enum": [*FORMATS]})] = None,
    language: Annotated[str | None, Query(description="For formats that name one.")] = None,
    templates: Annotated[int | None, Query(ge=1, description="Write at most so many.")] = None,
    all_intents: Annotated[bool, Query(description="Also those without a name.")] = False,
    intents: Annotated[list[str] | None, Query(description="Only these, as A,B.")] = None,
) -> dict[str, Any]:
    format = format or ("msgpack" if "msgpack" in request.headers.get("accept", "") else "json")
    if format not in FORMATS:
        raise ExportError(f"Unknown format. Choose from {', '.join(FORMATS)}.")
    return {
        "format": format,
        "language": language,
        "templates": templates,
        "all_intents": all_intents,
        "intents": ",".join(intents or ()) or None,
    }


Choice = Annotated[dict[str, Any], Depends(_choose)]
Version = Annotated[str, Path(description="A version number, or `latest`.")]
Wait = Annotated[float, Query(ge=0, description=_ABOUT_WAIT)]


@router.get("/v1/snapshots")
async def list_snapshots(
    request: Request,
    service: Served,
    wait: Wait = 0,
    reading: Annotated[list[int] | None, Query()] = None,
) -> Response:
    """The snapshots that are kept, oldest first. A few that one is `reading` stay for a while."""
    snapshots = service.engine.snapshots
    snapshots.lease(reading or ())

    def current_tag() -> str:
        return _etag(f"list-{snapshots.held}", *snapshots.list())

    await _wait_for_another(request, service, current_tag, wait)
    tag, kept = current_tag(), snapshots.list()
    listing = {
        "latest": service.served,
        "held": snapshots.held,
        "snapshots": [{"version": s.version, "created": s.created, "size": s.size} for s in kept],
        "formats": list(FORMATS),
        "descriptions": {name: known.description for name, known in FORMATS.items()},
    }
    return _not_modified(request, tag) or reply(listing, headers={"ETag": tag})


@router.get(
    "/v1/snapshots/{version}",
    response_class=Response,
    responses={
        200: {"content": {known.media_type: {} for known in FORMATS.values()}},
        304: {"description": "The snapshot is the one that If-None-Match names."},
    },
)
async def get_snapshot(
    request: Request, service: Served, version: Version, choice: Choice, wait: Wait = 0
) -> Response:
    """A snapshot, as JSON unless `format` or Accept asks otherwise."""

    def current_tag() -> str | None:
        try:
            return _etag(str(choice), service.find_snapshot(version))
        except NoSnapshotError:
            return None

    # A numbered snapshot does not change, so only its absence is worth a wait.
    if version == "latest" or current_tag() is None:
        await _wait_for_another(request, service, current_tag, wait)
    info = service.find_snapshot(version)
    tag = _etag(str(choice), info)
    if unchanged := _not_modified(request, tag):
        return unchanged
    export = await _export(service, info, choice)
    headers = {
        "ETag": tag,
        "Content-Disposition": f'inline; filename="grammar-{info.version}{export.suffix}"',
        "Ablstream-Version": str(info.version),
        "Ablstream-Coverage": f"{export.report.coverage:.4f}",
    }
    return Response(export.content, headers=headers, media_type=export.media_type)


@router.get("/v1/snapshots/{version}/report")
async def get_report(service: Served, version: Version, choice: Choice) -> Response:
    """What that export holds, what it left out, and the coverage that remains."""
    return reply((await _export(service, service.find_snapshot(version), choice)).report)


async def _export(service: Service, info: SnapshotInfo, choice: dict[str, Any]) -> Export:
    is_whole = choice["format"] in _WHOLE

    def render() -> Export:
        with nullcontext() if is_whole else service.engine.room_for_export():
            export = export_snapshot(service.engine.snapshot(info.version), **choice)
            release_memory()
        return export

    threads = service.bulk if is_whole else service.exports
    return await service.renderings.get((info, str(choice)), render, threads)


def _etag(view: str, *snapshots: SnapshotInfo) -> str:
    """The tag of one view of these snapshots, such as a format with its options."""
    identity = ascii((view, [(info.version, info.etag) for info in snapshots]))
    return f'"{hashlib.sha256(identity.encode()).hexdigest()[:32]}"'


def _known_tags(request: Request) -> set[str]:
    tags = ",".join(request.headers.getlist("if-none-match")).split(",")
    return {tag.strip().removeprefix("W/") for tag in tags} - {""}


async def _wait_for_another(
    request: Request, service: Service, tag: Callable[[], str | None], wait: float
) -> None:
    """Raises ClientDisconnect as soon as the client leaves."""
    if not wait:
        return
    known = {None, *(_known_tags(request) or [tag()])}
    published = service.until(lambda: tag() not in known, min(wait, _LONGEST_WAIT))
    tasks = [asyncio.create_task(_departure(request)), asyncio.create_task(published)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    if tasks[0] in done:
        raise ClientDisconnect
    tasks[1].result()


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _not_modified(request: Request, tag: str) -> Response | None:
    return Response(None, 304, {"ETag": tag}) if _known_tags(request) & {tag, "*"} else None
