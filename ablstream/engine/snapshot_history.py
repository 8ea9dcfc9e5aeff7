"""The snapshots that are kept, and which of them is served."""

from threading import Lock

from ablstream.errors import NoSnapshotError
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.store import SnapshotInfo, Store


class SnapshotHistory:
    """`list`, `latest` and `held` answer from memory. Call `refresh` after changing the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._loading, self._refreshing = Lock(), Lock()
        self._loaded: Snapshot | None = None
        self.refresh()

    def refresh(self, published: Snapshot | None = None) -> None:
        with self._refreshing:
            kept, version = self._store.snapshots(), self._store.latest_version()
            if published and published.version == version:
                self._loaded = published
            self._kept = kept
            self.held: int | None = self._store.get("held")
            self.latest = next((info for info in kept if info.version == version), None)

    def add(self, snapshot: Snapshot, is_learned: bool, keep: int) -> None:
        """Within a transaction. Those that edits make are counted apart, and push out no others."""
        store = self._store
        store.add_snapshot(snapshot.version, snapshot.to_bytes())
        kept = [info.version for info in store.snapshots()]
        edited = [version for version in store.get("edited_snapshots", []) if version in kept]
        edited += [] if is_learned else [snapshot.version]
        store.put("edited_snapshots", edited)
        learned = [version for version in kept if version not in edited]
        needed = {store.get("held"), *(store.get("gate") or {}).get("best", ())}
        for version in {*learned[:-keep], *edited[:-keep]} - needed:
            store.drop_snapshot(version)

    def read(self, version: int | None = None) -> bytes:
        return self._store.snapshot(version)

    def load(self, version: int | None = None) -> Snapshot:
        """The latest stays in memory."""
        if (latest := self.latest) is None and version is None:
            raise NoSnapshotError("No snapshot has been published yet.")
        if latest is None or version not in (None, latest.version):
            return Snapshot.from_bytes(self.read(version))
        with self._loading:
            if (
                (loaded := self._loaded) is None
                or loaded.version < latest.version
                or (self.held and loaded.version != latest.version)
            ):
                loaded = self._loaded = Snapshot.from_bytes(self.read(latest.version))
            return loaded

    def newest(self) -> Snapshot | None:
        """The last one published, whether or not an earlier one is held."""
        return self.load(self._kept[-1].version) if self._kept else None

    def list(self) -> list[SnapshotInfo]:
        return self._kept
