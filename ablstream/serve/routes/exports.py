"""A snapshot in any export format."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Request, Response

from ablstream.engine.memory import release_memory
from ablstream.errors import ExportError, NoSnapshotError
from ablstream.export import FORMATS, export_snapshot
from ablstream.serve.conditional import cached, etag_of, wait_for_another
from ablstream.serve.renderings import Rendering
from ablstream.serve.replies import reply
from ablstream.serve.routes import Served, Version, Wait, new_router
from ablstream.serve.service import Service, Threads
from ablstream.store.store import SnapshotInfo

router = new_router("snapshots")


@dataclass(frozen=True)
class _Choice:
    format: str
    language: str | None
    templates: int | None
    wildcards: bool
    all_intents: bool

    @property
    def is_whole(self) -> bool:
        """The snapshot as it is stored, which takes little time or memory to write."""
        return self.format in ("json", "msgpack")

    def threads(self, service: Service) -> Threads:
        return service.bulk if self.is_whole else service.exports


async def _choose(
    request: Request,
    format: Annotated[str | None, Query(json_schema_extra={"enum": [*FORMATS]})] = None,
    language: Annotated[str | None, Query(description="For formats that name one.")] = None,
    templates: Annotated[int | None, Query(ge=1, description="Write at most so many.")] = None,
    wildcards: Annotated[bool, Query(description="Let open slots take any words.")] = False,
    all_intents: Annotated[bool, Query(description="Also those without a name.")] = False,
) -> _Choice:
    format = format or ("msgpack" if "msgpack" in request.headers.get("accept", "") else "json")
    if format not in FORMATS:
        raise ExportError(f"Unknown format. Choose from {', '.join(FORMATS)}.")
    return _Choice(format, language, templates, wildcards, all_intents)


Choice = Annotated[_Choice, Depends(_choose)]


def _render(service: Service, info: SnapshotInfo, choice: _Choice) -> Rendering:
    with nullcontext() if choice.is_whole else service.engine.room_for_export():
        export = export_snapshot(service.engine.snapshots.load(info.version), **vars(choice))
        release_memory()
    headers = (
        ("Content-Disposition", f'inline; filename="grammar-{info.version}{export.suffix}"'),
        ("Ablstream-Version", str(info.version)),
        ("Ablstream-Coverage", f"{export.report.coverage:.4f}"),
    )
    return Rendering(export.content, export.media_type, headers, export.report)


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
            return etag_of(choice, service.find_snapshot(version))
        except NoSnapshotError:
            return None

    # A numbered snapshot does not change, so only its absence is worth a wait.
    if version == "latest" or current_tag() is None:
        await wait_for_another(request, service, current_tag, wait)
    info = service.find_snapshot(version)
    render = partial(_render, service, info, choice)
    return await cached(request, service, etag_of(choice, info), render, choice.threads(service))


@router.get("/v1/snapshots/{version}/report")
async def get_report(service: Served, version: Version, choice: Choice) -> Response:
    """What that export holds, what it left out, and the coverage that remains."""
    info = service.find_snapshot(version)
    render = partial(_render, service, info, choice)
    export = await service.renderings.get(etag_of(choice, info), render, choice.threads(service))
    return reply(export.report)
