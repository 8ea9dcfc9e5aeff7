"""What the routes that change something share: JSON fields in, a version out."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel

from ablstream.grammar.snapshot import Snapshot
from ablstream.serve.routes import shapes
from ablstream.serve.service import Service
from ablstream.serve.upload import read_body

Fields = TypeVar("Fields", bound=BaseModel)


def post(router: APIRouter, path: str, fields: type[BaseModel] | None = None) -> Any:
    body = shapes.takes({"application/json": fields.model_json_schema()}) if fields else None
    return router.post(path, responses=shapes.answers(shapes.PUBLISHED), openapi_extra=body)


async def read_fields(request: Request, fields: type[Fields]) -> Fields:
    """Whatever its Content-Type says, so that a plain `curl -d` works."""
    return fields.model_validate_json(await read_body(request))


async def publish_with(
    request: Request, verb: Callable[..., Snapshot], *arguments: Any
) -> dict[str, Any]:
    """Call a method of the engine that publishes."""
    service = Service.of(request)
    await service.require_ready()
    return published(service, await service.edits.run(verb, service.engine, *arguments))


def published(service: Service, snapshot: Snapshot) -> dict[str, Any]:
    """`served` is there only if a hold or the gate keeps this version back."""
    is_held = service.engine.snapshots.held not in (None, snapshot.version)
    return {"version": snapshot.version} | ({"served": service.served} if is_held else {})
