"""A bounded cache of what is made from snapshots: exports, diffs and the page's overview."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from ablstream.export import Report

_SHARE_OF_BUDGET = 1 / 48
_MOST_ENTRIES = 32


class Rendering(NamedTuple):
    content: bytes
    media_type: str = "application/json"
    headers: tuple[tuple[str, str], ...] = ()
    report: Report | None = None  # of an export


class Renderings:
    """Used on the event loop only. Callers who want the same thing share one computation."""

    def __init__(self, memory_mb: int) -> None:
        self._most_bytes = _SHARE_OF_BUDGET * (memory_mb << 20)
        self._entries: dict[Hashable, asyncio.Future[Rendering]] = {}

    async def get(
        self, key: Hashable, render: Callable[[], Rendering], threads: Executor
    ) -> Rendering:
        """`key` must hold the ETag of each snapshot used, which changes if `forget` rewrites it."""
        entry = self._entries.pop(key, None)
        if entry is None:
            entry = asyncio.get_running_loop().run_in_executor(threads, render)
            entry.add_done_callback(partial(self._trim, key))
        self._entries[key] = entry
        return await asyncio.shield(entry)

    def clear(self) -> None:
        self._entries.clear()

    def _trim(self, key: Hashable, finished: asyncio.Future[Rendering]) -> None:
        """Drop a failure, then the entries least recently asked for."""
        if not _succeeded(finished):
            self._entries.pop(key, None)
        sizes = {
            key: len(entry.result().content)
            for key, entry in self._entries.items()
            if _succeeded(entry)
        }
        while len(sizes) > _MOST_ENTRIES or (
            len(sizes) > 1 and sum(sizes.values()) > self._most_bytes
        ):
            oldest = next(iter(sizes))
            del sizes[oldest], self._entries[oldest]


def _succeeded(entry: asyncio.Future[Rendering]) -> bool:
    return entry.done() and not entry.cancelled() and entry.exception() is None
