"""The endpoints, by subject. Each runs on the event loop and hands slow work to a thread."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request

from ablstream.serve.service import Service


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
Version = Annotated[str, Path(description="A version number, or `latest`.")]
Wait = Annotated[
    float,
    Query(
        ge=0,
        description="Seconds to wait for a snapshot other than the one in If-None-Match or, "
        "without that header, other than the present one.",
    ),
]


def new_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], generate_unique_id_function=lambda route: route.name)
