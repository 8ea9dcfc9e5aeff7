"""The routes put together, and their OpenAPI description."""

from typing import Any, get_args

from fastapi import FastAPI
from starlette.routing import BaseRoute

from ablstream.serve.access import Role, roles_for
from ablstream.serve.replies import EXPLAINED, explain
from ablstream.serve.routes import health, page, parsing, rasa
from ablstream.serve.service import ParsingService, Service

_REFUSAL = {"description": 'A refusal, as {"error": "its cause"}.'}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds what the gate and `explain` do, which the routes do not show."""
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
    routes = [route for part in (parsing, rasa, health) for route in part.router.routes]
    if not isinstance(service, Service):
        return routes
    from ablstream.serve.routes import edits, exports, sentences, snapshots, teaching, trends

    parts = (sentences, exports, snapshots, edits, teaching, trends)
    return routes + [route for part in parts for route in part.router.routes] + page.ROUTES


def build_app(service: ParsingService) -> FastAPI:
    app = _App(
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
        exception_handlers=dict.fromkeys(EXPLAINED, explain),
        routes=_routes(service),
    )
    app.state.service = service
    return app
