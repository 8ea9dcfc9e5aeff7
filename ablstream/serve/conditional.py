"""ETags, 304 and long polls."""

import asyncio
import hashlib
from collections.abc import Callable
from concurrent.futures import Executor

import orjson
from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from ablstream.serve.renderings import Key, Rendering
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


async def wait_for_another(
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


def not_modified(request: Request, tag: str) -> Response | None:
    return Response(None, 304, {"ETag": tag}) if _known_tags(request) & {tag, "*"} else None


async def cached(
    request: Request, service: Service, key: Key, render: Callable[[], Rendering], threads: Executor
) -> Response:
    if unchanged := not_modified(request, tag := etag_of(*key)):
        return unchanged
    content, media_type, headers, _ = await service.renderings.get(key, render, threads)
    return Response(content, headers={"ETag": tag, **dict(headers)}, media_type=media_type)


async def cached_json(
    request: Request, service: Service, key: Key, make: Callable[[], object]
) -> Response:
    return await cached(
        request, service, key, lambda: Rendering(orjson.dumps(make())), service.bulk
    )
