"""Follow a path through rotations, finishing each file before the next."""

import logging
import time
from collections.abc import Iterator
from threading import Event

from ablstream.errors import InputError, SourceError
from ablstream.sources.files.chunks import POLL_SECONDS, Rewritten
from ablstream.sources.files.rotation import RotatedFiles, Unsettled
from ablstream.sources.files.tail import FollowedPath, Tail
from ablstream.sources.formats.reading import naming
from ablstream.sources.source import Source
from ablstream.text.batch import Batch

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Follower:
    """Keeps `source.lag` and `source.problem` up to date while it reads.

    A file that cannot be read is an error at the start. Later it is a `problem` until it changes,
    since a daemon has other work to go on with.
    """

    def __init__(self, source: Source, followed: FollowedPath) -> None:
        self._source = source
        self._followed = followed
        self._rotated = RotatedFiles(followed)
        self._current: Tail | None = None
        self._rewritten = False
        self._missing = False
        self._retry_at = 0.0

    def batches(self, stop: Event) -> Iterator[Batch]:
        """Runs until it is stopped, or until the path turns out to be no regular file."""
        starting = True
        try:
            while not stop.is_set():
                try:
                    with naming(self._source.name):
                        if self._followed.is_special():
                            return
                        for batch in self._look():
                            self._measure_lag()
                            yield batch
                except Unsettled:
                    self._drop_current()
                    self._missing = False
                except Rewritten:
                    self._drop_current()
                    self._rewritten = True
                except (InputError, SourceError) as error:
                    if starting:
                        raise
                    self._drop_current()
                    self._report(str(error))
                    self._retry_at = time.monotonic() + RETRY_SECONDS
                starting = False
                self._measure_lag()
                stop.wait(POLL_SECONDS)
        finally:
            for tail in self._tails():
                tail.file.close()

    def _look(self) -> Iterator[Batch]:
        if self._current is None and time.monotonic() >= self._retry_at:
            self._open()
        current = self._current
        yield from self._rotated.drain(current is not None and current.file.status().st_size > 0)
        if current:
            replaced = self._followed.inode() != current.file.inode
            yield from current.drain()
            self._source.problem = None
            if replaced:
                current.active_at = time.monotonic()
                self._rotated.tails.append(current)
                self._current = None

    def _open(self) -> None:
        inode, was_missing = self._followed.inode(), self._missing
        self._missing = inode is None
        if back := next((tail for tail in self._rotated.tails if tail.file.inode == inode), None):
            self._rotated.tails.remove(back)
            self._current = back
        elif inode is not None:
            file = self._followed.open(self._followed.path, growing=True)
            self._current = Tail(file, iter(()))  # from here on it is closed on a failure
            rotated = self._rotated.search(file, self._rewritten)
            check = self._rotated.check_no_more
            self._current.steps = self._followed.read_current(file, rotated, check)
            self._rewritten = False
        elif not was_missing:
            self._rotated.search(None, self._rewritten)
            # No problem: its writer may start later, even wait for this daemon to be ready.
            self._source.problem = None
            logger.warning("%s does not exist; waiting for it", self._source.name)

    def _tails(self) -> list[Tail]:
        return [*self._rotated.tails, self._current] if self._current else self._rotated.tails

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
