"""Follow a path through rotations, finishing each file before the next."""

import logging
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files.content import Steps
from ablstream.sources.files.ledger import Ledger, path_digest
from ablstream.sources.files.open_file import POLL_SECONDS, OpenFile, Rewritten, Stopped, is_special
from ablstream.sources.files.rotation import Rotation, Tail, Unsettled, inode_at
from ablstream.sources.formats.reading import naming
from ablstream.sources.source import Source
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Follower:
    """Keeps `source.lag` and `source.problem` up to date while it reads.

    A file that cannot be read is an error at the start. Later it is a `problem` until it changes,
    since a daemon has other work to go on with.
    """

    def __init__(
        self, source: Source, path: Path, settings: Settings, ledger: Ledger, stop: Event
    ) -> None:
        self._source, self._path, self._ledger, self._stop = source, path, ledger, stop
        self._followed = {path_digest(Path(spec)) for spec in (str(path), *settings.source)}
        self._rotation = Rotation(path, settings, ledger, stop)
        self._current: Tail | None = None
        self._rewritten = self._missing = False
        self._retry_at = 0.0

    def batches(self) -> Iterator[Batch]:
        """Raises Stopped in the end. Returns if the path turns out to be no regular file."""
        starting = True
        try:
            while not self._stop.is_set():
                try:
                    with naming(self._source.name):
                        if is_special(self._path):
                            return
                        for batch in self._look():
                            self._measure_lag()
                            yield batch
                except (Unsettled, Rewritten) as change:
                    self._drop_current()
                    self._rewritten |= isinstance(change, Rewritten)
                    self._missing = False
                except (InputError, SourceError) as error:
                    if starting:
                        raise
                    self._drop_current()
                    if str(error) != self._source.problem:
                        log.warning("%s", error)
                    self._source.problem = str(error)
                    self._retry_at = time.monotonic() + RETRY_SECONDS
                starting = False
                self._measure_lag()
                self._stop.wait(POLL_SECONDS)
            raise Stopped
        finally:
            self._drop_current()
            self._rotation.drop_from(0)

    def _look(self) -> Iterator[Batch]:
        if self._current is None and time.monotonic() >= self._retry_at:
            self._open()
        current = self._current
        yield from self._rotation.drain(current is not None and current.file.status().st_size > 0)
        if current:
            replaced = inode_at(self._path) != current.file.inode
            yield from current.drain()
            self._source.problem = None
            if replaced:
                current.active_at, self._current = time.monotonic(), None
                self._rotation.tails.append(current)

    def _open(self) -> None:
        inode, was_missing = inode_at(self._path), self._missing
        self._missing = inode is None
        if back := self._rotation.tail_of(inode):
            self._rotation.tails.remove(back)
            self._current = back
        elif inode is not None:
            file = OpenFile(self._path, self._stop, growing=True)
            self._current = Tail(file, iter(()))  # from here on it is closed on a failure
            self._current.steps = self._read(file, self._rotation.search(file, self._rewritten))
            self._rewritten = False
        elif not was_missing:
            self._rotation.search(None, self._rewritten)
            # No problem: its writer may start later, even wait for this daemon to be ready.
            self._source.problem = None
            log.warning("%s does not exist; waiting for it", self._source.name)

    def _read(self, file: OpenFile, rotated: bool) -> Steps:
        """Read the file at the path. After a rotation it is new, whatever it repeats."""
        opened, emptied = time.monotonic(), False
        while (content := self._rotation.examine(file)).is_blank:
            if not file.growing:
                return
            if file.status().st_size == 0:  # a mere save empties it only for an instant
                emptied = time.monotonic() - opened > POLL_SECONDS / 2
            yield None
        self._rotation.check_no_more(file)
        ledger = self._ledger
        last = [] if rotated else ledger.marks(self._path)[-1:]
        # A log may begin as its earlier files did, or as another log does.
        others = [m for m in ledger.marks() if not (m["followed"] and m["path"] in self._followed)]
        claim = ledger.claim(self._path, followed=True)
        mark = None if emptied else content.continued(last) or content.continued(others)
        if mark:
            if mark["path"] != claim["path"]:  # the other path keeps a mark of its own
                mark = {**mark, "id": secrets.token_hex(8)}
            mark = content.placed(mark, claim)
            yield Batch([], positions=ledger.record(mark))
        elif not emptied and not rotated:
            content.refuse_edit(last + others, claim["path"])
        yield from content.read_on(ledger, mark, claim)

    def _drop_current(self) -> None:
        if self._current:
            self._current.file.close()
            self._current = None

    def _measure_lag(self) -> None:
        tails = filter(None, [*self._rotation.tails, self._current])
        self._source.lag = sum(tail.file.unread() for tail in tails)
