"""A file as a source: read to its end for `learn`, or followed for `run`."""

import logging
import os
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import Any

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files.content import Content
from ablstream.sources.files.follow import Follower, Unsettled
from ablstream.sources.files.ledger import Ledger, path_digest
from ablstream.sources.files.open_file import POLL_SECONDS, OpenFile, Rewritten, Stopped, name_of
from ablstream.sources.formats.checks import decodable
from ablstream.sources.formats.lines import chunks_of
from ablstream.sources.formats.reading import Input, naming, stream_batches
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.source import Source
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class FileSource(Source):
    """The records of a file that the positions do not cover yet, or all that a pipe brings."""

    def __init__(self, path: str | os.PathLike[str], settings: Settings, *, follow: bool) -> None:
        self._path, self._settings, self._follow = path, settings, follow
        size = os.path.getsize(path) if os.path.isfile(path) else None
        super().__init__(name_of(path), lag=size, lag_unit="bytes")

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        ledger, path = Ledger(positions), self._path
        with suppress(Stopped):
            if self._follow and path != "-":
                with closing(Follower(Path(path), self._settings, ledger, stop)) as follower:
                    yield from self._poll(follower, stop)
            with naming(self.name), closing(OpenFile(path, stop, growing=self._follow)) as file:
                yield from self._read(file, ledger) if file.is_regular else self._read_pipe(file)

    def _poll(self, follower: Follower, stop: Event) -> Iterator[Batch]:
        """Returns if the path turns out to be a pipe or a terminal.

        A file that cannot be read is an error at the start. Later it is a `problem` until it
        changes, since a daemon has other work to go on with.
        """
        starting, retry_at = True, 0.0
        while not stop.is_set():
            try:
                with naming(self.name):
                    if follower.path.is_fifo() or follower.path.is_char_device():
                        return
                    is_due = time.monotonic() >= retry_at
                    for batch in follower.look(may_open=is_due):
                        self.lag = follower.unread()
                        yield batch
                self.problem = None if is_due else self.problem
            except (Unsettled, Rewritten) as change:
                follower.start_over(change)
            except (InputError, SourceError) as error:
                if starting:
                    raise
                follower.start_over(error)
                if str(error) != self.problem:
                    log.warning("%s", error)
                self.problem, retry_at = str(error), time.monotonic() + RETRY_SECONDS
            starting, self.lag = False, follower.unread()
            stop.wait(POLL_SECONDS)
        raise Stopped

    def _read(self, file: OpenFile, ledger: Ledger) -> Iterator[Batch]:
        content, marks = Content(file, self.name, self._settings, live=False), ledger.marks()
        mark = content.continued(marks)
        content.check_whole(is_new=not mark and content.has_records)
        if not content.has_records:
            log.warning("%s holds no records", self.name)
        elif not content.is_earlier_copy(marks):
            if not mark:
                content.refuse_edit(marks, path_digest(file.path))
            # A daemon's mark stays with the path that it follows, whichever copy moves it on.
            claim = None if mark and mark["followed"] else ledger.claim(file.path, followed=False)
            for batch in filter(None, content.read_on(ledger, mark, claim)):
                self.lag = file.unread()
                yield batch
        self.lag = 0

    def _read_pipe(self, file: OpenFile) -> Iterator[Batch]:
        self.lag = self.problem = None
        picker = Picker(self._settings)
        if self._follow:
            yield from stream_batches(file.read(), self.name, picker, "live")
            return
        # A pipe has no position to go on from, so nothing of it is stored unless all can be read.
        with TemporaryFile(dir=self._settings.state) as spool:
            spool.writelines(file.read())
            deque(decodable(Input(self.name, picker, "whole").blocks(chunks_of(spool))), maxlen=0)
            yield from stream_batches(chunks_of(spool), self.name, picker, "whole")


def read_batches(path: str | os.PathLike[str], settings: Settings) -> Iterator[Batch]:
    """For commands that only read. Blank and rejected lines keep their place, the bot's do not."""
    name = name_of(path)
    with naming(name), closing(OpenFile(path, Event())) as file:
        yield from stream_batches(file.read(), name, Picker(settings, parsing=True), "whole")
