"""What the routes share: the engine, threads to call it on, and a way to wait without one."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

from fastapi import HTTPException

from ablstream.engine.memory import release_memory
from ablstream.engine.replica import Replica
from ablstream.errors import NoSnapshotError, StateError
from ablstream.grammar.analysis import Analysis
from ablstream.serve.access import Access
from ablstream.serve.allowance import Allowance
from ablstream.serve.bodies import Body
from ablstream.serve.connections import Connections
from ablstream.serve.history import History, TrendHistory
from ablstream.serve.intake import Intake
from ablstream.serve.metrics import Metrics
from ablstream.serve.renderings import Renderings
from ablstream.serve.replies import RETRY_SOON
from ablstream.sources.source import Link
from ablstream.store.store import SnapshotInfo

if TYPE_CHECKING:
    from ablstream.engine.engine import Engine

T = TypeVar("T")

QUICK_PARSE_BYTES = 4096
_LOOK_EVERY = 0.05
_TIDY_EVERY = 1.0
_MANY_CONNECTIONS = 100
_RESTORE_PATIENCE = 20.0


class Threads(ThreadPoolExecutor):
    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self.submit(function, *arguments))


class ParsingService:
    """All that a replica needs."""

    not_ready = "No snapshot has been loaded yet."

    def __init__(self, engine: "Engine | Replica", sources: Sequence[Link], access: Access) -> None:
        self.engine, self.sources, self.access = engine, sources, access
        self.stopping = False
        # Separate pools, so that a quick question never queues behind an export or an edit,
        # nor an edit behind learning.
        self.queries = Threads(4, "http-query")
        self.bulk = Threads(2, "http-bulk")
        self.exports = Threads(1, "http-export")  # one at a time, as each takes much memory
        self.edits = Threads(4, "http-edit")
        self.learning = Threads(2, "http-learn")
        self.connections = Connections()
        self.feed_allowance, self.other_allowance = Allowance(), Allowance()
        self.metrics = Metrics(self.status)
        self.replies = {door: {"acted": 0, "refused": 0} for door in ("rasa", "wyoming")}
        self._changed = asyncio.Event()

    @property
    def served(self) -> int | None:
        latest = self.engine.snapshots.latest
        return latest.version if latest else None

    def status(self) -> dict[str, Any]:
        """Never waits, so the event loop may call it."""
        return self.engine.status() | {
            "ready": self.engine.ready,
            "guarded": self.access.guarded,  # the roles that need a token
            "replies": self.replies,
            "waiting_bytes": self.feed_allowance.held + self.other_allowance.held,
            "connections": len(self.connections.open),
            "refused_connections": self.connections.refused,
            "sources": list(map(asdict, self.sources)),
        }

    def overhear(self, body: Body) -> None:
        """Told of what is asked. A replica has no stream for it to join."""

    async def run_quick(self, parse: Callable[[], T]) -> T:
        """A replica's parser is always loaded, and takes less time than waking a thread does."""
        return parse()

    async def understand(self, door: str, text: str, speaker: str | None) -> Analysis:
        """For a dialog system, which can act only on what has a name."""
        if self.engine.settings.learn_parsed:
            self.overhear(Body.of(text, speaker))
        run = self.run_quick if len(text) <= QUICK_PARSE_BYTES else self.queries.run
        analysis = await run(lambda: self.engine.snapshot().parse(text))
        analysis.accepted &= bool(analysis.intent and analysis.intent.name)
        self.replies[door]["acted" if analysis.accepted else "refused"] += 1
        return analysis

    async def until(self, condition: Callable[[], bool], seconds: float | None) -> None:
        """Wait for a condition on the latest snapshot or on readiness, or for the daemon's end."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (condition() or self.stopping):
                    await self._changed.wait()

    async def run(self) -> None:
        """Close silent connections and give memory back, until `stopping` is set."""
        seen = None
        while not self.stopping:
            self.connections.close_silent()
            now = (self.engine.snapshots.list(), len(self.connections.open) // _MANY_CONNECTIONS)
            if now != seen:
                seen = now
                self.bulk.submit(release_memory)
            await self.until(lambda: False, _TIDY_EVERY)
        self._changed.set()

    async def close(self) -> None:
        """Called after the last answer."""
        for threads in (self.queries, self.bulk, self.edits, self.learning, self.exports):
            threads.shutdown(wait=False, cancel_futures=True)


class Service(ParsingService):
    """A daemon's, which also learns."""

    engine: "Engine"
    not_ready = "The trees are being rebuilt from the state."

    def __init__(self, engine: "Engine", sources: Sequence[Link], access: Access) -> None:
        super().__init__(engine, sources, access)
        self.intake = Intake(engine)
        self.renderings = Renderings(engine.settings.memory_mb)
        self.history, self.trends = History(), TrendHistory(engine)

    def status(self) -> dict[str, Any]:
        return super().status() | {"dropped": self.intake.dropped, "trends": self.trends.rising}

    def overhear(self, body: Body) -> None:
        if self.engine.settings.learn_parsed:
            self.intake.overhear(body.to_learn(self.engine.settings))

    async def run_quick(self, parse: Callable[[], T]) -> T:
        return await self.queries.run(parse)  # it may have to load the snapshot

    async def run(self) -> None:
        regular = self.intake.flush, lambda: self.bulk.run(self.trends.follow)
        await asyncio.gather(super().run(), self._watch(), *map(self._repeat, regular))

    async def close(self) -> None:
        if self.engine.ready:
            await self.intake.flush()
        await super().close()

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

    async def require_ready(self) -> None:
        if not self.engine.ready:
            await self.until(lambda: self.engine.ready, _RESTORE_PATIENCE)
        if not self.engine.ready:
            raise HTTPException(503, self.not_ready, RETRY_SOON)

    async def _watch(self) -> None:
        """Wake those who wait and keep the history, until `stopping` is set."""
        seen = None
        while not self.stopping:
            snapshots = self.engine.snapshots
            now = (snapshots.list(), snapshots.held, snapshots.latest, self.engine.ready)
            if now != seen:
                seen = now
                self.renderings.keep_only(snapshots.list())
                self._changed.set()
                self._changed.clear()
            if self.engine.ready and self.history.is_due:
                self.history.record(self.engine.status())
            await asyncio.sleep(_LOOK_EVERY)
        self._changed.set()
        self.intake.close()

    async def _repeat(self, chore: Callable[[], Awaitable[None]]) -> None:
        while not self.stopping:
            with suppress(StateError):  # the daemon reports that itself
                if self.engine.ready:
                    await chore()
            await self.until(lambda: False, _TIDY_EVERY)
