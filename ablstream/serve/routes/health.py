"""How the daemon is doing."""

from fastapi import Response
from fastapi.responses import PlainTextResponse

from ablstream.serve.metrics import CONTENT_TYPE
from ablstream.serve.replies import RETRY_SOON, reply
from ablstream.serve.routes.router import Router, Served
from ablstream.serve.service import RESTORING
from ablstream.sources.source import Source

router = Router("health")


@router.get("/v1/status")
async def status(service: Served) -> Response:
    """Counts, sizes, the sources and the strongest hypotheses."""
    strongest = await service.queries.run(service.engine.strongest) if service.engine.ready else []
    return reply(service.status() | {"strongest": strongest})


@router.get("/v1/history")
async def history(service: Served) -> Response:
    """Running counts since the daemon started, for a day at most."""
    return reply({"points": service.history.points})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(service: Served) -> Response:
    """Prometheus metrics."""
    return Response(service.metrics.render(), media_type=CONTENT_TYPE)


@router.get("/healthz")
async def alive() -> Response:
    """200 while the daemon runs."""
    return reply({"alive": True})


@router.get("/readyz", responses={503: {"description": "Not ready, and why."}})
async def ready(service: Served) -> Response:
    """200 once the trees are rebuilt, while every source can be read."""
    # A silent shard, or a topic that cannot be written, is no reason to turn requests away.
    sources = [source for source in service.sources if isinstance(source, Source)]
    problems = [f"{source.name}: {problem}" for source in sources if (problem := source.problem)]
    if not service.engine.ready:
        problems.insert(0, RESTORING)
    if problems:
        return reply({"ready": False, "error": " ".join(problems)}, 503, RETRY_SOON)
    return reply({"ready": True})
