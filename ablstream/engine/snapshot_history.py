"""The snapshots that are kept, and which of them is served."""

from threading import Lock

from ablstream.errors import NoSnapshotError
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.store import SnapshotInfo, Store


class _Resident:
    """A snapshot that is decoded at most once. Never ask for it within a transaction."""

    def __init__(self, store: Store, version: int) -> None:
        self._store, self._loading = store, Lock()
        self.version = version
        self.decoded: Snapshot | None = None

    def load(self) -> Snapshot:
        with self._loading:
            if self.decoded is None:
                self.decoded = Snapshot.from_bytes(self._store.snapshot(self.version))
            return self.decoded


class SnapshotHistory:
    """`list`, `latest` and `held` answer from memory. Call `refresh` after changing the store."""

    def __init__(self, store: Store) -> None:
        self._store, self._refreshing = store, Lock()
        self._residents: list[_Resident] = []  # the served one and the newest, which may be one
        self.refresh()

    def refresh(self, published: Snapshot | None = None) -> None:
        with self._refreshing:
            kept, version = self._store.snapshots(), self._store.latest_version()
            known = {resident.version: resident for resident in self._residents}
            wanted = sorted({version, kept[-1].version}) if version else []
            residents = [known.get(v) or _Resident(self._store, v) for v in wanted]
            if published and published.version == residents[-1].version:
                residents[-1].decoded = published
            self._residents, self._kept = residents, kept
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
        """The served one and the newest stay in memory."""
        for resident in self._residents:
            if version in (None, resident.version):
                return resident.load()
        if version is None:
            raise NoSnapshotError("No snapshot has been published yet.")
        return Snapshot.from_bytes(self.read(version))

    def newest(self) -> Snapshot | None:
        """The last one published, whether or not an earlier one is held."""
        return residents[-1].load() if (residents := self._residents) else None

    def list(self) -> list[SnapshotInfo]:
        return self._kept
