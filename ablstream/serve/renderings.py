"""A bounded cache of exports."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor

from ablstream.export import Export
from ablstream.store.store import SnapshotInfo

Key = tuple[SnapshotInfo, str]  # of which snapshot, and the format with its options

_SHARE_OF_BUDGET = 1 / 48
_MOST_ENTRIES = 32


class Renderings:
    """Used on the event loop only. Callers who want the same thing share one computation."""

    def __init__(self, memory_mb: int) -> None:
        self._most_bytes = _SHARE_OF_BUDGET * (memory_mb << 20)
        self._entries: dict[Key, asyncio.Future[Export]] = {}

    async def get(self, key: Key, render: Callable[[], Export], threads: Executor) -> Export:
        entry = self._entries.pop(key, None) or asyncio.wrap_future(threads.submit(render))
        self._entries[key] = entry
        try:
            return await asyncio.shield(entry)
        finally:
            self._trim()

    def keep_only(self, snapshots: list[SnapshotInfo]) -> None:
        """What was made of the others may hold text that has been erased."""
        self._entries = {key: made for key, made in self._entries.items() if key[0] in snapshots}

    def _trim(self) -> None:
        """Drop failures, and the entries least recently asked for."""
        count = size = 0
        for key, entry in reversed(self._entries.copy().items()):
            if entry.cancelled() or (entry.done() and entry.exception()):
                del self._entries[key]
            elif entry.done():
                count, size = count + 1, size + len(entry.result().content)
                if count > _MOST_ENTRIES or (count > 1 and size > self._most_bytes):
                    del self._entries[key]
