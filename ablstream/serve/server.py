"""The server that a daemon or a replica runs: HTTP, and Wyoming on the same event loop."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import uvicorn

from ablstream.engine.replica import Replica
from ablstream.limits import IDLE_SECONDS
from ablstream.serve.access import Access
from ablstream.serve.app import App
from ablstream.serve.connections import Connection
from ablstream.serve.listener import Listener
from ablstream.serve.owner import keep_owner_token
from ablstream.serve.service import ParsingService, Service
from ablstream.serve.wyoming import WyomingServer
from ablstream.sources.source import Link

if TYPE_CHECKING:
    from ablstream.engine.engine import Engine

log = logging.getLogger(__name__)


class HttpServer:
    """Listens from the moment it is made, or raises DaemonError. Answers while `run` runs."""

    def __init__(self, engine: "Engine | Replica", sources: Sequence[Link] = ()) -> None:
        settings = engine.settings
        listener = Listener(settings.listen, "--listen")
        self._socket, self.url = listener.socket, f"http://{listener.address}"
        if isinstance(engine, Replica):
            self._service = ParsingService(engine, sources, Access(settings, listener))
        else:
            self.owner_token = keep_owner_token(engine.store.folder)
            self._service = Service(engine, sources, Access(settings, listener, self.owner_token))
        self.wyoming = WyomingServer(self._service, settings.wyoming) if settings.wyoming else None
        config = uvicorn.Config(
            App(self._service),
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
        # A thread that wants the GIL waits this long for it, and a request wants it many times.
        sys.setswitchinterval(0.0005)
        log.info("Listening on %s", self.url)
        with asyncio.Runner(loop_factory=self._uvicorn.config.get_loop_factory()) as runner:
            runner.run(self._serve())

    def stop(self) -> None:
        """Safe from any thread and from a signal handler. Long polls are answered at once."""
        self._service.stopping = True
        self._uvicorn.should_exit = True

    async def _serve(self) -> None:
        wyoming = [self.wyoming.serve()] if self.wyoming else []
        try:
            await asyncio.gather(self._uvicorn.serve([self._socket]), self._service.run(), *wyoming)
        finally:
            await self._service.close()
