"""A bounded cache of exports."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import accumulate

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
        entry = self._entries.pop(key, None)
        if entry is None:
            entry = asyncio.get_running_loop().run_in_executor(threads, render)
            entry.add_done_callback(partial(self._trim, key))
        self._entries[key] = entry
        return await asyncio.shield(entry)

    def keep_only(self, snapshots: list[SnapshotInfo]) -> None:
        """What was made of the others may hold text that has been erased."""
        self._entries = {key: made for key, made in self._entries.items() if key[0] in snapshots}

    def _trim(self, key: Key, finished: asyncio.Future[Export]) -> None:
        """Drop a failure, then the entries least recently asked for."""
        if not _succeeded(finished):
            self._entries.pop(key, None)
        made = {key: entry.result() for key, entry in self._entries.items() if _succeeded(entry)}
        sizes = accumulate(len(export.content) for export in reversed(made.values()))
        for newer, (key, size) in enumerate(zip(reversed(made), sizes, strict=True)):
            if newer >= _MOST_ENTRIES or (newer and size > self._most_bytes):
                del self._entries[key]


def _succeeded(entry: asyncio.Future[Export]) -> bool:
    return entry.done() and not entry.cancelled() and entry.exception() is None
