"""What `serve` has in place of an engine: one snapshot, and no state or learner."""

import time
from hashlib import blake2b
from typing import Any

from ablstream.config import Settings
from ablstream.engine.memory import limit_heaps
from ablstream.engine.reading import Reading
from ablstream.engine.snapshot_history import LatestOnly
from ablstream.grammar.snapshot import Snapshot
from ablstream.sources.source import Link
from ablstream.store.store import SnapshotInfo


class Replica(Reading):
    snapshots: LatestOnly

    def __init__(self, settings: Settings) -> None:
        limit_heaps(0)  # a snapshot that was replaced should leave no holes
        self.settings, self.snapshots, self.link = settings, LatestOnly(), Link("snapshot")

    @property
    def ready(self) -> bool:
        return self.snapshots.latest is not None

    def take(self, content: bytes) -> Snapshot | None:
        """Serve it once it has parsed, so that no request waits. None if it is served already."""
        etag = blake2b(content).hexdigest()
        if self.snapshots.latest and self.snapshots.latest.etag == etag:
            return None
        snapshot = Snapshot.from_bytes(content)
        snapshot.parser.parse(["a b", "c", *snapshot.examples])
        for slot in snapshot.values.types if snapshot.values else ():
            snapshot.parser.given(expect=slot).parse(["1"])  # which imports the type's libraries
        info = SnapshotInfo(snapshot.version, time.time(), len(content), etag)
        self.snapshots.replace(snapshot, info)
        return snapshot

    def status(self) -> dict[str, Any]:
        latest = self.snapshots.latest
        return {
            "snapshot": latest and latest.version,
            "snapshot_created": latest and latest.created,
        }
