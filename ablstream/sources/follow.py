"""Follow a path through rotations, finishing each file before the next."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.chunks import POLL_SECONDS, OpenFile, Rewritten
from ablstream.sources.content import Claim, Content
from ablstream.sources.ledger import Ledger, Mark, path_digest
from ablstream.sources.rotation import (
    Neighbour,
    is_backup,
    neighbours,
    possible_homes,
    rotated_since,
)
from ablstream.sources.source import Source
from ablstream.sources.stream import naming
from ablstream.sources.tail import Tail, read_current, read_missed
from ablstream.text.batch import Batch

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Follower:
    """Keeps `source.lag` and `source.problem` up to date while it reads.

    A file that cannot be read is an error at the start. Later it is a `problem` until it changes,
    since a daemon has other work to go on with.
    """

    def __init__(
        self, source: Source, path: Path, settings: Settings, ledger: Ledger, stop: Event
    ) -> None:
        self._source = source
        self._path = path
        self._place = path_digest(path)
        self._settings = settings
        self._ledger = ledger
        self._stop = stop
        self._current: Tail | None = None
        self._old: list[Tail] = []
        self._starting = True
        self._rewritten = False
        self._retry_at = 0.0

    def batches(self) -> Iterator[Batch]:
        """Runs until it is stopped, or until the path turns out to be a pipe."""
        try:
            while not self._stop.is_set() and not self._path.is_fifo():
                try:
                    yield from self._step()
                except Rewritten:
                    self._drop_current()
                    self._rewritten = True
                except (InputError, SourceError) as error:
                    if self._starting:
                        raise
                    self._drop_current()
                    self._report(str(error))
                    self._retry_at = time.monotonic() + RETRY_SECONDS
                self._starting = False
                self._measure_lag()
                self._stop.wait(POLL_SECONDS)
        finally:
            for tail in self._tails():
                tail.file.close()

    def _step(self) -> Iterator[Batch]:
        with naming(self._source.name):
            if self._current is None and time.monotonic() >= self._retry_at:
                self._open()
            yield from self._drain_old()
            if self._current:
                replaced = _inode_at(self._path) != self._current.file.inode
                yield from self._drain(self._current)
                self._source.problem = None
                if replaced:
                    self._current.moved_aside()
                    self._old.append(self._current)
                    self._current = None

    def _drain(self, tail: Tail) -> Iterator[Batch]:
        for batch in tail.drain():
            self._measure_lag()
            yield batch

    def _drain_old(self) -> Iterator[Batch]:
        succeeded = self._current is not None and self._current.file.status().st_size > 0
        for tail in list(self._old):
            if tail.is_abandoned(succeeded):
                tail.file.growing = False
            try:
                with naming(f"a rotated file of {self._source.name}"):
                    yield from self._drain(tail)
            except (InputError, SourceError) as error:
                logger.warning("%s", error)
                tail.ended = True
            if tail.ended:
                self._old.remove(tail)
                tail.file.close()

    def _open(self) -> None:
        inode = _inode_at(self._path)
        if back := next((tail for tail in self._old if tail.file.inode == inode), None):
            self._old.remove(back)
            self._current = back
            return
        if inode is None:
            if self._source.problem is None:
                self._open_rotated(None)
            self._report(f"{self._source.name} does not exist; waiting for it")
            return
        file = OpenFile(self._path, self._stop)
        file.growing = True
        self._current = Tail(file, iter(()))  # held from here on, so that it is closed on failure
        rotated = self._open_rotated(file)
        steps = read_current(
            file, partial(self._examine, file), self._ledger, self._claim(), rotated
        )
        self._current = Tail(file, steps)
        self._rewritten = False

    def _open_rotated(self, current: OpenFile | None) -> bool:
        """Queue the files that came before `current`. Returns whether it replaced one of them."""
        marks = self._ledger.at(self._place)
        if not marks:
            return False
        last, files = marks[-1], neighbours(self._path)
        held = {tail.file.inode: tail for tail in self._tails()}
        followed = {Path(source).resolve() for source in self._settings.source}
        free = [file for file in files if file.inode not in held and file.path not in followed]
        if self._starting and len(marks) > 1:  # it may have been written to after its rotation
            renamed = [file for file in free if file.inode == marks[-2]["inode"]]
            self._find(marks[-2], renamed)
        tail = held.get(last["inode"])
        if tail is not None and tail is not self._current:
            home = next((file.path for file in files if file.inode == last["inode"]), None)
            rotated = tail.file.status().st_nlink > 0 and not (home and is_backup(home))
        else:
            homes = possible_homes(last, self._path, free)
            if not self._rewritten and homes and self._continues(current, last):
                homes = [file for file in homes if file.inode == last["inode"]]
                if not homes:
                    return False
            tail = self._find(last, homes)
            home = tail.file.path if tail else None
            rotated = home is not None and not is_backup(home)
        if tail and not rotated:
            tail.file.growing = False  # its mark may pass to the file that replaces it
        queued = {tail.file.inode for tail in self._old}
        for missed in rotated_since(last, self._path, home, free):
            if missed.inode not in queued:
                with suppress(FileNotFoundError):
                    file = OpenFile(missed.path, self._stop)
                    steps = read_missed(partial(self._examine, file), self._ledger, self._claim())
                    self._old.append(Tail(file, steps))
        return rotated

    def _find(self, mark: Mark, homes: list[Neighbour]) -> Tail | None:
        """Queue the rest of the first of `homes` that begins with what `mark` has read."""
        for home in homes:
            with suppress(OSError):
                file = OpenFile(home.path, self._stop)
                file.growing = file.inode == mark["inode"]
                if self._continues(file, mark):
                    steps = self._examine(file).read_on(self._ledger, mark, None)
                    self._old.append(Tail(file, steps))
                    return self._old[-1]
                file.close()
        return None

    def _continues(self, file: OpenFile | None, mark: Mark) -> bool:
        with suppress(InputError):
            return file is not None and self._examine(file).continued([mark]) is not None
        return False

    def _examine(self, file: OpenFile) -> Content:
        return Content(file, self._path.name, self._settings, live=True)

    def _claim(self) -> Claim:
        return Claim(self._place, self._ledger.next_order(), followed=True)

    def _tails(self) -> list[Tail]:
        return [*self._old, self._current] if self._current else self._old

    def _drop_current(self) -> None:
        if self._current:
            self._current.file.close()
            self._current = None

    def _measure_lag(self) -> None:
        self._source.lag = sum(tail.file.unread() for tail in self._tails())

    def _report(self, problem: str) -> None:
        if problem != self._source.problem:
            logger.warning("%s", problem)
        self._source.problem = problem


def _inode_at(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None
