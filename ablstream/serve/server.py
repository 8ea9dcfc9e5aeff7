"""The HTTP server that a daemon runs."""

import asyncio
from collections.abc import Sequence
from functools import partial

import uvicorn

from ablstream.engine.engine import Engine
from ablstream.limits import IDLE_SECONDS
from ablstream.serve.access import Access
from ablstream.serve.app import build_app
from ablstream.serve.connections import Connection
from ablstream.serve.listener import Address
from ablstream.serve.middleware import Middleware
from ablstream.serve.owner import keep_owner_token
from ablstream.serve.service import Service
from ablstream.sources.source import Link


class HttpServer:
    """Listens from the moment it is made, or raises DaemonError. Answers while `run` runs."""

    def __init__(self, engine: Engine, sources: Sequence[Link] = ()) -> None:
        address = Address.parse(engine.settings.listen)
        self.owner_token = keep_owner_token(engine.store.folder)
        access = Access(engine.settings, address, self.owner_token)
        self._socket = address.bind()
        self.url = f"http://{address.with_port(self._socket.getsockname()[1])}"
        self._service = Service(engine, sources, access.guarded)
        config = uvicorn.Config(
            Middleware(build_app(self._service), access, self._service),
            http=partial(Connection, self._service.connections),  # type: ignore[arg-type]
            interface="asgi3",
            lifespan="off",
            ws="none",
            access_log=False,  # query strings hold users' text
            log_config=None,
            log_level="error",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` is called. Off the main thread, uvicorn leaves signals alone."""
        try:
            with asyncio.Runner(loop_factory=self._uvicorn.config.get_loop_factory()) as runner:
                runner.run(self._serve())
        finally:
            self._service.close()
            self._socket.close()

    def stop(self) -> None:
        """Safe from any thread and from a signal handler. Long polls are answered at once."""
        self._service.stopping = True
        self._uvicorn.should_exit = True

    async def _serve(self) -> None:
        service = self._service
        await asyncio.gather(self._uvicorn.serve([self._socket]), service.watch(), service.tidy())
