"""ETags, 304 and long polls."""

import hashlib
from collections.abc import Callable

from fastapi import Request, Response

from ablstream.serve.renderings import Rendering
from ablstream.serve.service import Service
from ablstream.store.store import SnapshotInfo

_LONGEST_WAIT = 3600.0


def etag_of(view: object, *snapshots: SnapshotInfo) -> str:
    """The tag of one view of these snapshots, such as a format with its options."""
    identity = ascii((view, [(info.version, info.etag) for info in snapshots]))
    return f'"{hashlib.sha256(identity.encode()).hexdigest()[:32]}"'


def _known_tags(request: Request) -> set[str]:
    tags = ",".join(request.headers.getlist("if-none-match")).split(",")
    return {tag.strip().removeprefix("W/") for tag in tags} - {""}


async def wait_for_another(request: Request, tag: Callable[[], str | None], wait: float) -> None:
    if wait:
        known = {None, *(_known_tags(request) or [tag()])}
        await Service.of(request).until(lambda: tag() not in known, min(wait, _LONGEST_WAIT))


def not_modified(request: Request, tag: str) -> Response | None:
    return Response(None, 304, {"ETag": tag}) if _known_tags(request) & {tag, "*"} else None


async def cached(request: Request, tag: str, render: Callable[[], Rendering]) -> Response:
    if unchanged := not_modified(request, tag):
        return unchanged
    content, media_type, headers, _ = await Service.of(request).renderings.get(tag, render)
    return Response(content, headers={"ETag": tag, **dict(headers)}, media_type=media_type)
