"""Build snapshots while intake goes on, and publish each one atomically."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ablstream.config import Settings
from ablstream.engine import edit_checks
from ablstream.engine.remote_evidence import RemoteEvidence
from ablstream.engine.snapshot_history import SnapshotHistory
from ablstream.engine.stream import Stream
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import Edits
from ablstream.learn.snapshot import learn_snapshot
from ablstream.store.counters import Counters
from ablstream.store.store import Store
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.evidence import Evidence


class Draft(NamedTuple):
    snapshot: Snapshot
    memory: dict[str, Any]
    content: bytes
    changes: int  # that it takes into account


class Publisher:
    """A snapshot, the learner's memory and the pruning of old versions are one transaction."""

    def __init__(
        self, store: Store, stream: Stream, tokenizer: Tokenizer, settings: Settings
    ) -> None:
        self._store, self._stream = store, stream
        self._tokenizer, self._settings = tokenizer, settings
        self.snapshots, self.remote = SnapshotHistory(store), RemoteEvidence(store)
        self.published_changes: int = store.get("published_changes", 0)
        self.seconds: float | None = store.get("snapshot_seconds")
        self.failures = 0
        self.erasures: list[str] = []  # asked for and not yet done

    @property
    def edits(self) -> Edits:
        stored = self._store.get("edits", {})
        return Edits(**stored | {"blocks": tuple(stored.get("blocks", ()))})

    @property
    def pending(self) -> bool:
        return self.changes() != self.published_changes

    def status(self) -> dict[str, Any]:
        latest = self.snapshots.latest
        return {
            "snapshot": latest and latest.version,
            "held": self.snapshots.held,
            "snapshot_created": latest and latest.created,
            "snapshot_seconds": self.seconds,
            "snapshot_failures": self.failures,
        }

    def changes(self) -> int:
        """A number that grows whenever a snapshot would see something new."""
        return self._store.totals.changes + self._stream.indexed

    def publish(self) -> Snapshot:
        try:
            while (snapshot := self._publish_unless_erasing()) is None:
                time.sleep(0.01)
        except Exception:
            self.failures += 1
            raise
        return snapshot

    def edit(self, change: edit_checks.Change) -> Snapshot:
        with self._stream.upkeep:
            before = self.edits
            if (edits := change(before, self.snapshots.newest())) != before:
                with self._store.transaction():
                    self._store.put("edits", vars(edits))
                    self._store.count(Counters(changes=1))
        return self.publish()

    def hold(self, version: int | None) -> None:
        with self._store.transaction():
            if version is not None:
                self._store.snapshot(version)
            self._store.put("held", version)
        self.snapshots.refresh()

    def _publish_unless_erasing(self) -> Snapshot | None:
        """A snapshot that was begun before a call to `forget` must never be seen."""
        with self._stream.upkeep:
            if not self.pending and (newest := self.snapshots.newest()):
                return newest
            draft = None if self.erasures else self.draft(self._stream.evidence, self.edits)
            if draft is None or self.erasures:
                return None
            with self._store.transaction():
                self.write(draft)
            return self.announce(draft)

    def draft(self, gather: Callable[[bool], Evidence], edits: Edits) -> Draft:
        # Sentences that are stored but not yet in the trees are left for the next snapshot.
        started, changes = time.perf_counter(), self.changes()
        snapshot, memory = learn_snapshot(
            self.remote.added_to(gather),
            self.snapshots.newest(),
            self._store.get("memory"),
            edits,
            self._tokenizer,
            self._settings.seed,
        )
        content = snapshot.to_bytes()
        self.seconds = time.perf_counter() - started
        return Draft(snapshot, memory, content, changes)

    def write(self, draft: Draft) -> None:
        store = self._store
        store.add_snapshot(draft.snapshot.version, draft.content)
        store.put("memory", draft.memory)
        store.put("published_changes", draft.changes)
        store.put("snapshot_seconds", self.seconds)
        for info in store.snapshots()[: -self._settings.keep_snapshots]:
            if info.version != store.get("held"):
                store.drop_snapshot(info.version)

    def announce(self, draft: Draft) -> Snapshot:
        self.snapshots.refresh(draft.snapshot)
        self.published_changes = self._store.get("published_changes")
        return draft.snapshot
