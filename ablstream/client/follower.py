"""Pull snapshots by ETag, once or for as long as a program runs."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ablstream.client.connection import Connection
from ablstream.errors import DaemonError, NoSnapshotError

if TYPE_CHECKING:
    from ablstream.grammar.snapshot import Snapshot

log = logging.getLogger(__name__)

T = TypeVar("T")

POLL_SECONDS = 25  # under the idle limit of common proxies
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0


def load_snapshot(content: bytes) -> "Snapshot":
    from ablstream.grammar.snapshot import Snapshot  # it imports Numba, which is slow

    return Snapshot.from_bytes(content)


class Puller(Generic[T]):
    """Remembers what `load` made of the last snapshot, to be spared downloading it again."""

    def __init__(self, connection: Connection, load: Callable[[bytes], T]) -> None:
        self._connection, self._load = connection, load
        # Without any ETag, a long poll would sit out a snapshot that is already there.
        self._known: tuple[str, int | None, Any] = ('"none"', None, None)

    def pull(self, version: int | None = None, wait: float = 0) -> T:
        """Without `version`, what the address names. A daemon may `wait` for another."""
        connection, (etag, digest, loaded) = self._connection, self._known
        wanted = connection.version if version is None else version
        file = connection.file if version is None else None
        response = connection.request(
            "GET",
            file or f"/v1/snapshots/{wanted}?format=msgpack{f'&wait={wait}' if wait else ''}",
            headers={"If-None-Match": etag},
            takes=wait,
            missing="no snapshot yet" if wanted == "latest" else f"no snapshot {wanted}",
            follow_redirects=bool(file),
        )
        if response.status_code == 200:
            if hash(response.content) != digest:  # not every web server gives an ETag
                loaded = self._load(response.content)
            self._known = response.headers.get("etag", etag), hash(response.content), loaded
        return loaded


class Follower(AbstractContextManager["Follower"]):
    """A thread that long-polls the daemon. A snapshot is replaced only by another whole one.

    Iterating gives the snapshot at hand and then each later one, until `close`.
    """

    def __init__(self, connection: Connection) -> None:
        self.problem: str | None = None  # why the snapshot at hand may be out of date
        self._connection = connection
        self._snapshot: Snapshot | None = None
        self._changed = threading.Condition()
        self._closed = threading.Event()
        threading.Thread(target=self._follow, name="ablstream-follower", daemon=True).start()

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def snapshot(self) -> "Snapshot":
        """The latest snapshot. Only the first is waited for, as long as the client's timeout."""
        snapshot = self._snapshot or self._wait_for_another(None, self._connection.timeout)
        if snapshot is None:
            raise DaemonError(self.problem or f"{self._connection.url} has no snapshot yet.")
        return snapshot

    def __iter__(self) -> Iterator["Snapshot"]:
        snapshot = None
        while (snapshot := self._wait_for_another(snapshot, None)) and not self._closed.is_set():
            yield snapshot

    def close(self) -> None:
        """The last snapshot stays at hand."""
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    def _wait_for_another(
        self, seen: "Snapshot | None", seconds: float | None
    ) -> "Snapshot | None":
        with self._changed:
            self._changed.wait_for(
                lambda: self._snapshot is not seen or self._closed.is_set(), seconds
            )
            return self._snapshot

    def _follow(self) -> None:
        puller = Puller(self._connection, load_snapshot)
        pause = _FIRST_PAUSE
        while not (self._closed.is_set() or self._connection.http.is_closed):
            try:
                # After a failure, a plain request tells at once that the daemon is back.
                snapshot = puller.pull(wait=0 if self.problem else POLL_SECONDS)
            except NoSnapshotError:
                self.problem = None
            except Exception as error:  # whatever it is, following must not end in silence
                if self.problem is None and not self._connection.http.is_closed:
                    log.warning("%s Trying again.", error)
                self.problem = str(error)
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                self.problem, pause = None, _FIRST_PAUSE
                with self._changed:
                    if not self._closed.is_set():
                        self._snapshot = snapshot
                        self._changed.notify_all()
            self._closed.wait(_LONGEST_PAUSE if self._connection.file else pause)
        self.close()
