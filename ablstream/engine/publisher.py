"""Build snapshots while intake goes on, and publish each one atomically."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ablstream.config import Settings
from ablstream.engine import editing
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


class _Draft(NamedTuple):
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
        self._erasures: list[str] = []  # asked for and not yet done

    @property
    def edits(self) -> Edits:
        stored = self._store.get("edits", {})
        return Edits(**stored | {"blocks": tuple(stored.get("blocks", ()))})

    @property
    def pending(self) -> bool:
        return self.changes() != self.published_changes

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

    def edit(self, change: editing.Change) -> Snapshot:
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

    def forget(self, phrase: str) -> int:
        """Sentences, edits, snapshots and the learner's memory all change in one transaction."""
        self._stream.catch_up(self._store.batch_range()[1])
        self._erasures.append(phrase)
        try:
            with self._stream.upkeep:
                return self._forget(phrase)
        finally:
            self._erasures.remove(phrase)

    def _forget(self, phrase: str) -> int:
        store, words = self._store, phrase.split(" ")
        self.remote.check_erasable(words)
        rebuilt = self._stream.rebuild(erased=words)
        edits = editing.without_mention(self.edits, phrase)
        # An old snapshot may know the phrase from sentences that have since been evicted.
        tainted = [
            info.version
            for info in self.snapshots.list()
            if rebuilt.dropped or all(w.encode() in store.snapshot(info.version) for w in words)
        ]
        draft = self._draft(rebuilt.ranking.index.evidence, edits)
        with self._stream.replacing(rebuilt):
            for version in tainted:
                store.drop_snapshot(version)
            if store.get("held") in tainted:
                store.put("held", None)
            store.put("edits", vars(edits))
            # Unless more has come in meanwhile, the draft is up to date.
            current = self._stream.indexed == rebuilt.through
            self._write(draft._replace(changes=draft.changes + 1 if current else 0))
        self._announce(draft)
        store.scrub()
        return rebuilt.dropped

    def _publish_unless_erasing(self) -> Snapshot | None:
        """A snapshot that was begun before a call to `forget` must never be seen."""
        with self._stream.upkeep:
            if not self.pending and (newest := self.snapshots.newest()):
                return newest
            draft = None if self._erasures else self._draft(self._stream.evidence, self.edits)
            if draft is None or self._erasures:
                return None
            with self._store.transaction():
                self._write(draft)
            return self._announce(draft)

    def _draft(self, gather: Callable[[bool], Evidence], edits: Edits) -> _Draft:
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
        return _Draft(snapshot, memory, content, changes)

    def _write(self, draft: _Draft) -> None:
        store = self._store
        store.add_snapshot(draft.snapshot.version, draft.content)
        store.put("memory", draft.memory)
        store.put("published_changes", draft.changes)
        store.put("snapshot_seconds", self.seconds)
        for info in store.snapshots()[: -self._settings.keep_snapshots]:
            if info.version != store.get("held"):
                store.drop_snapshot(info.version)

    def _announce(self, draft: _Draft) -> Snapshot:
        self.snapshots.refresh(draft.snapshot)
        self.published_changes = self._store.get("published_changes")
        return draft.snapshot
