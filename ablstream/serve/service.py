"""What the routes share: the engine, threads to call it on, and a way to wait without one."""

import asyncio
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeVar

from fastapi import HTTPException

from ablstream.engine.engine import Engine
from ablstream.engine.memory import release_memory
from ablstream.errors import NoSnapshotError
from ablstream.serve.allowance import Allowance
from ablstream.serve.connections import Connections
from ablstream.serve.history import History
from ablstream.serve.intake import Intake
from ablstream.serve.metrics import Metrics
from ablstream.serve.renderings import Renderings
from ablstream.serve.replies import RETRY_SOON
from ablstream.sources.source import Link
from ablstream.store.store import SnapshotInfo

T = TypeVar("T")

RESTORING = "The trees are being rebuilt from the state."
_LOOK_EVERY = 0.05
_TIDY_EVERY = 1.0
_MANY_CONNECTIONS = 100
_RESTORE_PATIENCE = 20.0


class Threads(ThreadPoolExecutor):
    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self.submit(function, *arguments))


class Service:
    def __init__(self, engine: Engine, sources: Sequence[Link], guarded: list[str]) -> None:
        self.engine, self.sources = engine, sources
        self.guarded = guarded  # the roles that need a token
        self.stopping = False
        # Separate pools, so that a quick question never queues behind an export or an edit,
        # nor an edit behind learning.
        self.queries = Threads(4, "http-query")
        self.bulk = Threads(2, "http-bulk")
        self.exports = Threads(1, "http-export")  # one at a time, as each takes much memory
        self.edits = Threads(4, "http-edit")
        self.learning = Threads(2, "http-learn")
        self.intake = Intake(engine)
        self.connections = Connections()
        self.feed_allowance, self.other_allowance = Allowance(), Allowance()
        self.renderings = Renderings(engine.settings.memory_mb)
        self.history = History()
        self.metrics = Metrics(self.status)
        self._changed = asyncio.Event()

    @property
    def served(self) -> int | None:
        latest = self.engine.snapshots.latest
        return latest.version if latest else None

    def status(self) -> dict[str, Any]:
        """Never waits, so the event loop may call it."""
        return self.engine.status() | {
            "ready": self.engine.ready,
            "guarded": self.guarded,
            "waiting_bytes": self.feed_allowance.held + self.other_allowance.held,
            "connections": len(self.connections.open),
            "refused_connections": self.connections.refused,
            "sources": list(map(asdict, self.sources)),
        }

    def find_snapshot(self, version: str) -> SnapshotInfo:
        snapshots = self.engine.snapshots
        if version == "latest":
            if (latest := snapshots.latest) is None:
                raise NoSnapshotError("No snapshot has been published yet.")
            return latest
        if not re.fullmatch("[0-9]{1,18}", version):
            raise HTTPException(400, "A version is a number, or 'latest'.")
        for info in snapshots.list():
            if info.version == int(version):
                return info
        raise NoSnapshotError(f"Snapshot {version} was never published, or is no longer kept.")

    async def until(self, condition: Callable[[], bool], seconds: float) -> None:
        """Wait for a condition on the latest snapshot or on readiness, or for the daemon's end."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (condition() or self.stopping):
                    await self._changed.wait()

    async def require_ready(self) -> None:
        if not self.engine.ready:
            await self.until(lambda: self.engine.ready, _RESTORE_PATIENCE)
        if not self.engine.ready:
            raise HTTPException(503, RESTORING, RETRY_SOON)

    async def watch(self) -> None:
        """Wake those who wait and keep the history, until `stopping` is set."""
        seen = None
        while not self.stopping:
            snapshots = self.engine.snapshots
            now = (snapshots.list(), snapshots.held, snapshots.latest, self.engine.ready)
            if now != seen:
                seen = now
                self.renderings.keep_only(snapshots.list())
                self._wake()
            if self.engine.ready and self.history.is_due:
                self.history.record(self.engine.status())
            await asyncio.sleep(_LOOK_EVERY)
        self._wake()
        self.intake.close()

    async def tidy(self) -> None:
        """Close silent connections and give memory back, until `stopping` is set."""
        seen = None
        while not self.stopping:
            self.connections.close_silent()
            now = (self.engine.snapshots.list(), len(self.connections.open) // _MANY_CONNECTIONS)
            if now != seen:
                seen = now
                self.bulk.submit(release_memory)
            await self.until(lambda: False, _TIDY_EVERY)

    def close(self) -> None:
        for threads in (self.queries, self.bulk, self.edits, self.learning, self.exports):
            threads.shutdown(wait=False, cancel_futures=True)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
