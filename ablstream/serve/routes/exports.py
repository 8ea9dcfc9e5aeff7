"""A snapshot in any export format."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request, Response

from ablstream.engine.memory import release_memory
from ablstream.errors import ExportError, NoSnapshotError
from ablstream.export import FORMATS, export_snapshot
from ablstream.serve.conditional import cached, etag_of, wait_for_another
from ablstream.serve.renderings import Key, Rendering
from ablstream.serve.replies import reply
from ablstream.serve.routes.router import Router, Served, Wait
from ablstream.serve.service import Service, Threads
from ablstream.store.store import SnapshotInfo

router = Router("snapshots")
_WHOLE = ("json", "msgpack")  # the snapshot as it is stored, which takes little time or memory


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


def _render(service: Service, info: SnapshotInfo, choice: dict[str, Any]) -> Rendering:
    with nullcontext() if choice["format"] in _WHOLE else service.engine.room_for_export():
        export = export_snapshot(service.engine.snapshots.load(info.version), **choice)
        release_memory()
    headers = (
        ("Content-Disposition", f'inline; filename="grammar-{info.version}{export.suffix}"'),
        ("Ablstream-Version", str(info.version)),
        ("Ablstream-Coverage", f"{export.report.coverage:.4f}"),
    )
    return Rendering(export.content, export.media_type, headers, export.report)


def _job(
    service: Service, version: str, choice: dict[str, Any]
) -> tuple[Key, Callable[[], Rendering], Threads]:
    info = service.find_snapshot(version)
    threads = service.bulk if choice["format"] in _WHOLE else service.exports
    return (str(choice), info), partial(_render, service, info, choice), threads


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
            return etag_of(str(choice), service.find_snapshot(version))
        except NoSnapshotError:
            return None

    # A numbered snapshot does not change, so only its absence is worth a wait.
    if version == "latest" or current_tag() is None:
        await wait_for_another(request, service, current_tag, wait)
    return await cached(request, service, *_job(service, version, choice))


@router.get("/v1/snapshots/{version}/report")
async def get_report(service: Served, version: Version, choice: Choice) -> Response:
    """What that export holds, what it left out, and the coverage that remains."""
    return reply((await service.renderings.get(*_job(service, version, choice))).report)
