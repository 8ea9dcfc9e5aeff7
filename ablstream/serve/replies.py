"""JSON replies, and the status that each failure gets."""

from collections.abc import Mapping
from typing import Any

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from ablstream import errors
from ablstream.grammar.analysis import Analysis, Slot

JSON_LINES, YAML = "application/x-ndjson", "application/yaml"
RETRY_SOON = {"Retry-After": "1"}

_STATUSES = {
    errors.NoSnapshotError: 404,
    errors.InputError: 400,
    errors.SettingsError: 400,
    errors.EditError: 400,
    errors.ExportError: 400,
    errors.DiskFullError: 507,
    errors.StateError: 503,
}


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": cause.encode(errors="replace").decode()}, status, headers)


def slot_values(analysis: Analysis) -> list[tuple[str, Any, Slot]]:
    """For a dialog system: each slot that has a name, with its value or else its text."""
    return [
        (slot.name, slot.text if slot.value is None else slot.value, slot)
        for slot in analysis.slots
        if slot.name
    ]


def stopping() -> HTTPException:
    return HTTPException(503, "The daemon is stopping.", RETRY_SOON)


async def explain(request: Request, error: Exception) -> Response:
    """The reply to an exception. Only our own messages are shown: others may quote users' text."""
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        return refusal(400, f"{first['loc'][-1] if first['loc'] else 'body'}: {first['msg']}")
    if isinstance(error, errors.AblstreamError):
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
        return refusal(status, str(error), RETRY_SOON if status == 503 else None)
    return refusal(500, f"Internal error ({type(error).__name__}). See the daemon's log.")
