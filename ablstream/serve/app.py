"""The routes put together, behind what every request passes through."""

import asyncio
import base64
import hashlib
import logging
import re
import time
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from ablstream.errors import AblstreamError, describe
from ablstream.serve.access import Role, roles_for
from ablstream.serve.allowance import Upload
from ablstream.serve.replies import explain, stopping
from ablstream.serve.routes import health, rasa, utterances
from ablstream.serve.service import ParsingService, Service

log = logging.getLogger(__name__)

_INDEX = Path(__file__).parent / "page" / "index.html"
# An import map must be inline, so the policy allows that one script by its hash.
[_IMPORT_MAP] = re.findall(rb'"importmap">(.*?)</script>', _INDEX.read_bytes())
_POLICY = (
    b"default-src 'none'; script-src 'self' 'sha256-%s'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
) % base64.b64encode(hashlib.sha256(_IMPORT_MAP).digest())
_HEADERS = [
    # A copy in a browser's or a proxy's cache would outlive `forget`.
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"content-security-policy", _POLICY),
]
_EXPLAINED = (HTTPException, RequestValidationError, ValidationError, AblstreamError, Exception)
_REFUSAL = {"description": 'A refusal, as {"error": "its cause"}.'}


class App(FastAPI):
    def __init__(self, service: ParsingService) -> None:
        super().__init__(
            title="ablstream",
            summary="Learns the grammar of a live text stream, with no labels.",
            description="On loopback, a token is needed only if the daemon was given it, "
            "but suggestions, and listing or withdrawing answers, always need one.",
            version="1",
            # These pages load their scripts from elsewhere, and traces would hold query strings.
            docs_url=None,
            redoc_url=None,
            telemetry={"tracing": False, "metrics": False, "logs": False},
            redirect_slashes=False,
            exception_handlers=dict.fromkeys(_EXPLAINED, explain),
            routes=_routes(service),
        )
        self.service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Access rules, limits, protective headers and timing."""
        service, started = self.service, time.perf_counter()
        status = 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["method"] == "HEAD":  # uvicorn still sees HEAD, and leaves the body out
            scope = {**scope, "method": "GET"}
        refusal = service.access.refuse(scope["method"], scope["path"], dict(scope["headers"]))
        feeds = "feed" in roles_for(scope["method"], scope["path"])
        allowance = service.feed_allowance if feeds else service.other_allowance
        try:
            with closing(Upload(allowance, receive)) as upload:
                body = receive if scope["method"] == "GET" else upload.receive
                await (refusal or super().__call__)(scope, body, send_with_headers)
        except ClientDisconnect:
            return
        except asyncio.CancelledError:  # the daemon is stopping, and has waited long enough
            if not status:
                await (await explain(Request(scope), stopping()))(scope, receive, send_with_headers)
            return
        except Exception as error:
            log.error("Answering %s failed: %s", _route(scope), describe(error))
        waited = b"wait=" in scope["query_string"]
        seconds = None if waited else time.perf_counter() - started
        service.metrics.count_request(_route(scope), status, seconds)

    def openapi(self) -> dict[str, Any]:
        """Adds what the access rules and `explain` do, which the routes do not show."""
        description = super().openapi()
        description["components"] = {
            "securitySchemes": {
                role: {"type": "http", "scheme": "bearer", "description": f"The {role} token."}
                for role in get_args(Role)
            }
        }
        for path, operations in description["paths"].items():
            for method, operation in operations.items():
                roles = roles_for(method.upper(), path)
                operation["security"] = [{role: []} for role in roles]
                operation["responses"].pop("422", None)
                operation["responses"]["default"] = _REFUSAL
        return description


def _routes(service: ParsingService) -> list[BaseRoute]:
    """Routes are tried in order, so parsing comes first. A replica never imports the learner's."""
    routes = [*utterances.parsing.routes, *rasa.router.routes, *health.router.routes]
    if not isinstance(service, Service):
        return routes
    from ablstream.serve.routes import edits, exports, snapshots, teaching, trends

    routes += utterances.feeding.routes
    parts = (exports, snapshots, edits, teaching, trends)
    routes += [route for part in parts for route in part.router.routes]
    files = StaticFiles(directory=_INDEX.parent)
    return [*routes, Route("/", lambda _: FileResponse(_INDEX)), Mount("/page", files)]


def _route(scope: Scope) -> str:
    """The route's pattern, since the path itself is a caller's text."""
    return getattr(scope.get("route"), "path", "other")
