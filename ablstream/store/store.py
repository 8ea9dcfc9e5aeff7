"""What the state holds. Callers group writes with `transaction`."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, NamedTuple

import msgpack

from ablstream.errors import NoSnapshotError
from ablstream.limits import IDEMPOTENCY_KEYS, IDEMPOTENCY_SECONDS
from ablstream.store.counters import Counters
from ablstream.store.database import Database
from ablstream.store.erasures import Erasures
from ablstream.text.batch import Receipt, Rejection

_BATCHES_AT_ONCE = 8
_CHAT_ENDS = 600_000  # a record has up to three, and continues one
_CHATS = "CREATE TABLE IF NOT EXISTS chats (key INTEGER UNIQUE NOT NULL, open INTEGER NOT NULL)"


class SnapshotInfo(NamedTuple):
    version: int
    created: float  # Unix seconds
    size: int
    etag: str


class Store(Database):
    def _open(self, write: bool) -> None:
        super()._open(write)
        self._positions: dict[str, Any] | None = None  # `learn` asks for them for each file
        self._read_ahead: dict[int, bytes] = {}
        self._reload()
        if write:
            with self.decoding():
                self.erasures = Erasures(self.folder)
            self.query(_CHATS)

    def get(self, key: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM settings WHERE key = ?", key)
        return self._unpack(rows[0][0]) if rows else default

    def put(self, key: str, value: Any) -> None:
        self.query("REPLACE INTO settings VALUES (?, ?)", key, self._pack(value))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            try:
                with super().transaction():
                    yield
            except BaseException:
                self._positions = None
                raise
            self._reload()

    def count(self, more: Counters) -> None:
        self.put("counters", vars(Counters(**self.get("counters", {})) + more))

    def _reload(self) -> None:
        """Keep the committed counters in memory, so that reading them never waits."""
        self.counters = Counters(**self.get("counters", {}))  # of sentences that came here
        self.parts = {name: Counters(**part) for name, part in self.get("parts", {}).items()}
        self.totals = sum(self.parts.values(), self.counters)

    def positions(self) -> dict[str, Any]:
        with self._lock:
            if self._positions is None:
                rows = self.query("SELECT key, value FROM positions")
                self._positions = {key: self._unpack(value) for key, value in rows}
            return self._positions.copy()

    def move(self, positions: Mapping[str, Any]) -> None:
        known = {} if self._positions is None else self._positions
        for key, value in positions.items():
            if value is None:
                self.query("DELETE FROM positions WHERE key = ?", key)
                known.pop(key, None)
            else:
                self.query("REPLACE INTO positions VALUES (?, ?)", key, packed := self._pack(value))
                known[key] = self._unpack(packed)

    def append_batch(self, batch: bytes, number: int | None = None) -> None:
        self.query("REPLACE INTO batches VALUES (?, ?)", number, self.seal(batch))

    def batch_range(self) -> tuple[int, int]:
        """Batches are numbered without gaps: from after the first number, through the second."""
        [(first,)] = self.query("SELECT min(key) - 1 FROM batches")
        [(last,)] = self.query("SELECT max(key) FROM batches")
        return first or 0, last or 0

    def batch(self, number: int) -> bytes:
        """The next few are read with it, as each query may have to wait for a commit."""
        if (sealed := self._read_ahead.pop(number, None)) is None:
            sql = "SELECT key, value FROM batches WHERE key >= ? ORDER BY key LIMIT ?"
            rows = dict(self.query(sql, number, _BATCHES_AT_ONCE))
            sealed, self._read_ahead = rows.pop(number, None), rows
        if sealed is None:
            raise self.damage("a batch of sentences is missing")
        return self.unseal(sealed)

    def replace_batches(self, through: int, batches: list[bytes]) -> None:
        self._read_ahead = {}
        self.query("DELETE FROM batches WHERE key <= ?", through)
        for number, batch in enumerate(batches, through - len(batches) + 1):
            self.append_batch(batch, number)

    def receipt(self, key: str) -> Receipt | None:
        sql = "SELECT value FROM receipts WHERE key = ? AND created > ?"
        for (value,) in self.query(sql, _digest(key), time.time() - IDEMPOTENCY_SECONDS):
            accepted, skipped, rejections = self._unpack(value)
            return Receipt(accepted, skipped, [Rejection(*fields) for fields in rejections])
        return None

    def keep_receipt(self, key: str, receipt: Receipt) -> None:
        value = self._pack([receipt.accepted, receipt.skipped, receipt.rejections])
        self.query("REPLACE INTO receipts VALUES (?, ?, ?)", _digest(key), time.time(), value)
        [(newest,)] = self.query("SELECT last_insert_rowid()")
        self.query("DELETE FROM receipts WHERE rowid <= ?", newest - IDEMPOTENCY_KEYS)

    def chat_ends(self, hashes: list[int]) -> dict[int, int]:
        """For those at which records of chats have ended, how many are not continued yet."""
        sql = "SELECT chats.key, open + 0 FROM json_each(?) AS h JOIN chats ON chats.key = h.value"
        return dict(self.query(sql, json.dumps(hashes)))

    def keep_chat_ends(self, ends: Mapping[int, int]) -> None:
        if ends:
            self.query("REPLACE INTO chats SELECT key, value FROM json_each(?)", json.dumps(ends))
            [(newest,)] = self.query("SELECT max(rowid) FROM chats")
            self.query("DELETE FROM chats WHERE rowid <= ?", newest - _CHAT_ENDS)

    def scrub(self) -> None:
        """The hashes of chats all go, since none tells whether it was made of erased text."""
        if self.query("SELECT 1 FROM chats LIMIT 1"):
            self._empty_log()  # a full disk gets room for the next step
            self.query("DELETE FROM chats")
        super().scrub()

    def put_evidence(self, name: str, evidence: bytes, counters: Counters) -> None:
        self.put("parts", self.get("parts", {}) | {name: vars(counters)})
        self.query("REPLACE INTO evidence VALUES (?, ?)", name, self.seal(evidence))

    def evidence(self) -> Iterator[tuple[str, bytes]]:
        for name in sorted(self.parts):
            rows = self.query("SELECT value FROM evidence WHERE key = ?", name)
            yield name, self.unseal(rows[0][0] if rows else None)

    def snapshots(self) -> list[SnapshotInfo]:
        sql = "SELECT key, created, length(value) - 4, etag FROM snapshots ORDER BY key"
        return [SnapshotInfo(*row) for row in self.query(sql)]

    def add_snapshot(self, version: int, content: bytes) -> None:
        etag = blake2b(content, digest_size=12).hexdigest()
        row = (version, time.time(), etag, self.seal(content))
        self.query("INSERT INTO snapshots VALUES (?, ?, ?, ?)", *row)

    def drop_snapshot(self, version: int) -> None:
        self.query("DELETE FROM snapshots WHERE key = ?", version)

    def latest_version(self) -> int | None:
        """The one that is served: the newest, unless an operator holds another."""
        return self.get("held") or self.query("SELECT max(key) FROM snapshots")[0][0]

    def snapshot(self, version: int | None = None) -> bytes:
        # One read transaction, or a daemon could prune the latest between the two queries.
        with self._lock:
            self.query("SAVEPOINT reading")
            try:
                wanted = self.latest_version() if version is None else version
                rows = self.query("SELECT value FROM snapshots WHERE key = ?", str(wanted))
            finally:
                self.query("RELEASE reading")
        if rows:
            return self.unseal(rows[0][0])
        if version is None:
            raise NoSnapshotError("No snapshot has been published yet.")
        kept = ", ".join(str(info.version) for info in self.snapshots()) or "none"
        raise NoSnapshotError(f"There is no snapshot {version}. Those kept: {kept}.")

    def _pack(self, value: Any) -> bytes:
        return self.seal(msgpack.packb(value))

    def _unpack(self, sealed: bytes) -> Any:
        return msgpack.unpackb(self.unseal(sealed), strict_map_key=False)


def _digest(key: str) -> bytes:
    return blake2b(key.encode(errors="surrogatepass"), digest_size=16).digest()
