"""A file as a source: read to its end for `learn`, or followed for `run`."""

import logging
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO, Any

from ablstream.config import Settings
from ablstream.limits import BATCH_BYTES
from ablstream.sources.files.chunks import (
    STDIN_DESCRIPTOR,
    STDIN_NAME,
    Chunks,
    OpenFile,
    Stopped,
    pipe_chunks,
)
from ablstream.sources.files.content import Content
from ablstream.sources.files.follow import Follower
from ablstream.sources.files.ledger import Claim, Ledger, path_digest
from ablstream.sources.files.resume import read_on
from ablstream.sources.files.tail import FollowedPath
from ablstream.sources.formats.checks import decodable
from ablstream.sources.formats.reading import Input, naming, stream_batches
from ablstream.sources.formats.utterances import Picker
from ablstream.text.batch import Batch

logger = logging.getLogger(__name__)


class FileSource:
    """Yields the records of a file that the given positions do not cover yet.

    A pipe, and "-" for standard input, has no position: all that arrives is new.
    """

    lag_unit = "bytes"

    def __init__(self, path: str | os.PathLike[str], settings: Settings, *, follow: bool) -> None:
        self._path = Path(path)
        self._settings = settings
        self._follow = follow
        self._is_stdin = os.fspath(path) == "-"
        self.name = STDIN_NAME if self._is_stdin else str(path)
        self.lag: int | None = os.path.getsize(path) if os.path.isfile(path) else None
        self.problem: str | None = None

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        ledger = Ledger(positions)
        with suppress(Stopped):
            if self._is_stdin:
                with naming(self.name):
                    yield from self._read_pipe(pipe_chunks(STDIN_DESCRIPTOR, stop))
                return
            if self._follow:
                followed = FollowedPath(self._path, self._settings, ledger, stop)
                yield from Follower(self, followed).batches(stop)
                if stop.is_set():
                    return
            with naming(self.name), closing(OpenFile(self._path, stop)) as file:
                if file.is_regular:
                    yield from self._read_new(file, ledger)
                else:
                    # A named pipe may get another writer. The one behind /dev/fd/N cannot.
                    endless = self._follow and self._path.resolve().is_fifo()
                    yield from self._read_pipe(pipe_chunks(file.descriptor, stop, endless=endless))

    def _read_new(self, file: OpenFile, ledger: Ledger) -> Iterator[Batch]:
        content = Content(file, self.name, self._settings, live=False)
        marks, place = ledger.marks(), path_digest(self._path)
        mark = content.continued(marks)
        content.check_whole(is_new=not mark and content.has_records)
        if not content.has_records:
            logger.warning("%s holds no records", self.name)
        elif not content.is_earlier_copy(marks):
            if not mark:
                content.refuse_edit(marks, place)
            # A daemon's mark stays with the path that it follows, whichever copy moves it on.
            claim = None if mark and mark["followed"] else Claim(place, ledger.next_order(), False)
            for batch in filter(None, read_on(content, ledger, mark, claim)):
                self.lag = file.unread()
                yield batch
        self.lag = 0

    def _read_pipe(self, chunks: Chunks) -> Iterator[Batch]:
        self.lag = self.problem = None
        picker = Picker(self._settings)
        if self._follow:
            yield from stream_batches(chunks, self.name, picker, "live")
            return
        # A pipe has no position to go on from, so nothing of it is stored unless all can be read.
        with TemporaryFile(dir=self._settings.state) as spool:
            spool.writelines(chunks)
            deque(decodable(Input(self.name, picker, "whole").blocks(_replay(spool))), maxlen=0)
            yield from stream_batches(_replay(spool), self.name, picker, "whole")


def _replay(spool: IO[bytes]) -> Chunks:
    spool.seek(0)
    return iter(partial(spool.read, BATCH_BYTES), b"")


def read_batches(path: str | os.PathLike[str], settings: Settings) -> Iterator[Batch]:
    """Every utterance of a file, or of standard input for "-", for commands that only read.

    Blank and rejected lines keep their place. The bot's turns and a table's blank rows do not.
    """
    picker = Picker(settings, parsing=True)
    if os.fspath(path) == "-":
        with naming(STDIN_NAME):
            chunks = pipe_chunks(STDIN_DESCRIPTOR, Event())
            yield from stream_batches(chunks, STDIN_NAME, picker, "whole")
        return
    with naming(str(path)), closing(OpenFile(Path(path), Event())) as file:
        chunks = file.read() if file.is_regular else pipe_chunks(file.descriptor, file.stop)
        yield from stream_batches(chunks, str(path), picker, "whole")
