"""The snapshots that are kept, and which of them is served."""

import time
from collections.abc import Iterable
from threading import Lock

from ablstream.errors import NoSnapshotError
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.store import SnapshotInfo, Store

_LEASE_SECONDS = 180  # a hidden browser tab asks only once a minute
_MOST_LEASES = 8


class SnapshotHistory:
    """`list`, `latest` and `held` answer from memory. Call `refresh` after changing the store."""

    def __init__(self, store: Store) -> None:
        self._store, self._refreshing, self._loading = store, Lock(), Lock()
        self._resident: dict[int, Snapshot | None] = {}  # the served one, then any newer one
        self._leases: dict[int, float] = {}  # their ends, by version
        self.refresh()

    def refresh(self, published: Snapshot | None = None) -> None:
        with self._refreshing:
            kept, version = self._store.snapshots(), self._store.latest_version()
            known = self._resident | ({published.version: published} if published else {})
            wanted = (version, kept[-1].version) if version else ()
            self._resident, self._kept = {each: known.get(each) for each in wanted}, kept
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
        needed |= {version for version, end in self._leases.items() if end > time.monotonic()}
        for version in {*learned[:-keep], *edited[:-keep]} - needed:
            store.drop_snapshot(version)

    def lease(self, versions: Iterable[int]) -> None:
        """Keep these from being pruned for a while, as someone may name what they show."""
        leases = self._leases | dict.fromkeys(versions, time.monotonic() + _LEASE_SECONDS)
        self._leases = dict(sorted(leases.items(), key=lambda lease: lease[1])[-_MOST_LEASES:])

    def read(self, version: int | None = None) -> bytes:
        return self._store.snapshot(version)

    def load(self, version: int | None = None) -> Snapshot:
        """The served one and the newest stay in memory. Never ask within a transaction."""
        for kept in (resident := self._resident):
            if version in (None, kept):
                return self._decoded(resident, kept)
        return Snapshot.from_bytes(self.read(version))

    def newest(self) -> Snapshot | None:
        """The last one published, whether or not an earlier one is held."""
        return self._decoded(resident, max(resident)) if (resident := self._resident) else None

    def list(self) -> list[SnapshotInfo]:
        return self._kept

    def _decoded(self, resident: dict[int, Snapshot | None], version: int) -> Snapshot:
        if (snapshot := resident[version]) is None:
            with self._loading:
                snapshot = resident[version] or Snapshot.from_bytes(self.read(version))
                resident[version] = snapshot
        return snapshot


class LatestOnly(SnapshotHistory):
    """A history of one snapshot, with no store behind it."""

    def __init__(self) -> None:
        self._resident, self._kept, self.held, self.latest = {}, [], None, None

    def replace(self, snapshot: Snapshot, info: SnapshotInfo) -> None:
        self._resident, self._kept, self.latest = {snapshot.version: snapshot}, [info], info

    def read(self, version: int | None = None) -> bytes:
        kept = f"only snapshot {self.latest.version}" if self.latest else "no snapshot yet"
        raise NoSnapshotError(f"This replica has {kept}.")
