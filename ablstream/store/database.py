"""The state folder's SQLite file: opening it safely, transactions, checksums and failures."""

import errno
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Lock, RLock
from typing import Any, Self

from ablstream.errors import DiskFullError, StateError, StateInUseError

FORMAT = 3
DATABASE_FILE = "state.db"
# SQLite takes a missing file for a new one, and a damaged log for one that ends early. This file
# counts the commits from outside, so that neither passes for a smaller state.
TALLY_FILE = "commits"
ADDRESS_FILE = "address"  # of the daemon that has the state open

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE positions (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE batches (key INTEGER PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE evidence (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE receipts (key BLOB UNIQUE NOT NULL, created REAL NOT NULL, value BLOB NOT NULL);
CREATE TABLE snapshots (
    key INTEGER PRIMARY KEY, created REAL NOT NULL, etag TEXT NOT NULL, value BLOB NOT NULL
);
CREATE TABLE commits (count INTEGER NOT NULL);
INSERT INTO commits VALUES (0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_WRITER_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA journal_size_limit = 8388608;
"""
_TEMPORARY_FOLDER = Lock()  # SQLite has one setting of it for the whole process


class Database:
    """One connection, shared by threads. Without a folder it lives in memory.

    One process may write. Any number may read meanwhile.
    """

    def __init__(self, folder: Path | None, write: bool = False) -> None:
        self.folder = folder
        self._lock = RLock()
        self.format = FORMAT  # as it was found
        self._opened = ExitStack()
        try:
            with self.explained():
                self._open(write)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._lock, self.explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything done inside is on disk afterwards, or none of it is."""
        with self._lock, self.explained():
            with self._connection:
                self.query("BEGIN IMMEDIATE")
                yield
                self.query("UPDATE commits SET count = count + 1")
                [(commits,)] = self.query("SELECT count FROM commits")
            self._write_tally(commits)

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the folder's files."""
        self._empty_log()  # first, as that needs no room and gives some back
        # VACUUM makes a copy: on the state's own disk, and not in memory or in a shared folder.
        with _TEMPORARY_FOLDER, self._lock:
            folder = str(self.folder or "").replace("'", "''")
            self.query(f"PRAGMA temp_store_directory = '{folder}'")
            self.query(f"PRAGMA temp_store = {'FILE' if folder else 'MEMORY'}")
            try:
                self.query("VACUUM")
            finally:
                self.query("PRAGMA temp_store = MEMORY")
                self.query("PRAGMA temp_store_directory = ''")
        self._empty_log()

    def _empty_log(self) -> None:
        if self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise StateError(f"A reader of {self.folder} keeps erased text in its log.")

    def copy_to(self, folder: Path) -> None:
        """A consistent copy, even while another process writes."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise StateError(f"{folder} is not empty. A backup needs a new folder.")
        # The tally comes first, so that a copy cut short is seen as damaged.
        (folder / TALLY_FILE).write_text("0\n")
        copy = folder / DATABASE_FILE
        copy.touch(0o600)
        with self.explained(), closing(sqlite3.connect(copy)) as target:
            self._connection.backup(target)

    @property
    def nbytes(self) -> int:
        files = self.folder.glob(f"{DATABASE_FILE}*") if self.folder else ()
        return sum(file.stat().st_size for file in files)

    def seal(self, value: bytes) -> bytes:
        return zlib.crc32(value).to_bytes(4) + value

    def unseal(self, sealed: Any) -> bytes:
        if (
            not isinstance(sealed, bytes)
            or zlib.crc32(value := sealed[4:]).to_bytes(4) != sealed[:4]
        ):
            raise self.damage("a record fails its checksum")
        return value

    def damage(self, cause: object) -> StateError:
        return StateError(f"The state in {self.folder} is damaged: {cause}. Restore a backup.")

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """What was stored and cannot be decoded is damaged."""
        try:
            yield
        except (ValueError, TypeError) as error:
            raise self.damage(error) from error

    def _open(self, write: bool) -> None:
        self._tally: int | None = None
        if self.folder is None:
            self._connect(":memory:").executescript(_SCHEMA)
            return
        file, tally = self.folder / DATABASE_FILE, self.folder / TALLY_FILE
        if write:
            self._claim(self.folder)
        expected = self._read_tally(tally)
        if not file.exists():
            if expected is not None:
                raise self.damage(f"{DATABASE_FILE} is missing")
            if not write:
                raise StateError(
                    f"There is no state in {self.folder}. `learn`, `run` or `teach` makes one."
                )
            file.touch(0o600)
        connection = self._connect(file)
        [(version,)] = self.query("PRAGMA user_version")
        if version == 0 and expected is not None:
            raise self.damage(f"{DATABASE_FILE} is empty")
        if version == 0 and not write:
            raise StateError(f"The state in {self.folder} is still being made.")
        self.format = version or FORMAT
        if not 0 <= version <= FORMAT:
            raise StateError(
                f"The state in {self.folder} has format {version}, and this release reads up to "
                f"format {FORMAT}. Upgrade ablstream."
            )
        if write:
            connection.executescript(_WRITER_PRAGMAS + ("" if version else _SCHEMA))
        commits = max((n for (n,) in self.query("SELECT count FROM commits")), default=-1)
        if not isinstance(commits, int) or commits < (expected or 0):
            raise self.damage(f"its last commits are lost (deleting {tally} accepts that)")
        if write:
            self._tally = os.open(tally, os.O_WRONLY | os.O_CREAT, 0o600)
            self._opened.callback(os.close, self._tally)
            self._write_tally(commits)

    def _connect(self, target: Path | str) -> sqlite3.Connection:
        self._connection = sqlite3.connect(
            target, timeout=30, isolation_level=None, check_same_thread=False
        )
        self._opened.callback(self._connection.close)
        return self._connection

    def _claim(self, folder: Path) -> None:
        from filelock import FileLock, Timeout

        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise StateInUseError(f"Another ablstream process is using {folder}.") from None
        self._opened.callback(lock.release)
        # Left by a killed daemon, it could send an edit to whichever one listens there now.
        (folder / ADDRESS_FILE).unlink(missing_ok=True)

    def _read_tally(self, tally: Path) -> int | None:
        if not tally.exists():
            return None
        try:
            return int(tally.read_bytes().strip(b"\0") or 0)  # a power cut may leave it blank
        except ValueError:
            raise self.damage(f"{TALLY_FILE} holds no number") from None

    def _write_tally(self, commits: int) -> None:
        if self._tally is not None:
            os.pwrite(self._tally, b"%020d\n" % commits, 0)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn failures of the folder into errors that name their cause."""
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) == errno.ENOSPC:
                raise DiskFullError(
                    f"The disk that holds {self.folder} is full. Nothing acknowledged is lost."
                ) from error
            if code == sqlite3.SQLITE_IOERR:
                raise StateError(
                    f"Cannot use {self.folder}: {error}. Its disk may be full or failing."
                ) from error
            corrupt = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
            if corrupt or isinstance(error, UnicodeDecodeError):
                raise self.damage(error) from error
            raise StateError(f"Cannot use the state in {self.folder}: {error}") from error
