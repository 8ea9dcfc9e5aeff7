"""How a daemon or a replica is doing."""

from fastapi import Response
from fastapi.responses import PlainTextResponse

from ablstream.serve.metrics import CONTENT_TYPE
from ablstream.serve.replies import RETRY_SOON, reply
from ablstream.serve.routes.router import Parsing, Router
from ablstream.serve.service import Service
from ablstream.sources.source import Source

router = Router("health")


@router.get("/v1/status")
async def status(service: Parsing) -> Response:
    """Counts, sizes, the sources and the strongest hypotheses."""
    if not isinstance(service, Service):
        return reply(service.status())
    strongest = await service.queries.run(service.engine.strongest) if service.engine.ready else []
    return reply(service.status() | {"strongest": strongest})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(service: Parsing) -> Response:
    """Prometheus metrics."""
    return Response(service.metrics.render(), media_type=CONTENT_TYPE)


@router.get("/healthz")
async def alive() -> Response:
    """200 while the daemon runs."""
    return reply({"alive": True})


@router.get("/readyz", responses={503: {"description": "Not ready, and why."}})
async def ready(service: Parsing) -> Response:
    """200 once the trees are rebuilt, while every source can be read; or a replica can parse."""
    # A silent shard, an unwritable topic or a stale snapshot is no reason to turn requests away.
    sources = [s for s in service.sources if isinstance(s, Source) or not service.engine.ready]
    problems = [f"{source.name}: {problem}" for source in sources if (problem := source.problem)]
    if not service.engine.ready:
        problems.insert(0, service.not_ready)
    if problems:
        return reply({"ready": False, "error": " ".join(problems)}, 503, RETRY_SOON)
    return reply({"ready": True})
