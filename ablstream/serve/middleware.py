"""What every request passes through: access rules, limits, protective headers and timing."""

import asyncio
import logging
import time

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ablstream.errors import describe
from ablstream.serve.access import roles_for
from ablstream.serve.replies import explain, stopping
from ablstream.serve.routes.page import SECURITY_POLICY
from ablstream.serve.service import ParsingService

log = logging.getLogger(__name__)

_HEADERS = [
    # A copy in a browser's or a proxy's cache would outlive `forget`.
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"content-security-policy", SECURITY_POLICY),
]


class Middleware:
    def __init__(self, app: ASGIApp, service: ParsingService) -> None:
        self._app = app
        self._access = service.access
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        status = 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["method"] == "HEAD":  # uvicorn still sees HEAD, and leaves the body out
            scope = {**scope, "method": "GET"}
        refusal = self._access.refuse(scope["method"], scope["path"], dict(scope["headers"]))
        feeds = "feed" in roles_for(scope["method"], scope["path"])
        allowance = self._service.feed_allowance if feeds else self._service.other_allowance
        try:
            with allowance.metered(receive) as metered:
                app = refusal or self._app
                await app(
                    scope, receive if scope["method"] == "GET" else metered, send_with_headers
                )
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
        self._service.metrics.count_request(_route(scope), status, seconds)


def _route(scope: Scope) -> str:
    """The route's pattern, since the path itself is a caller's text."""
    return getattr(scope.get("route"), "path", "other")
