"""Live statistics of the stream, now and over time."""

from fastapi import Response

from ablstream.engine.engine import Engine
from ablstream.serve.replies import reply
from ablstream.serve.routes.router import Router, Served

router = Router("trends")

router.expose("GET /v1/phrases", Engine.phrase, "queries")
router.expose("GET /v1/trends", Engine.trends, "bulk")


@router.get("/v1/history")
async def history(service: Served) -> Response:
    """Running counts since the daemon started, for a day at most."""
    return reply({"points": service.history.points})


@router.get("/v1/trends/history")
async def trend_history(service: Served) -> Response:
    """Curves of each named intent's traffic, and of the last day's trends."""
    await service.require_ready()
    trends = await service.bulk.run(service.trends.current)
    return reply(service.history.traffic(list(service.status()["traffic"])) | {"trends": trends})
