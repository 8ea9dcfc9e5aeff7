"""A file as a source: read to its end for `learn`, or followed for `run`."""

import logging
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import Any

from ablstream.config import Settings
from ablstream.sources.files.content import Content
from ablstream.sources.files.follow import Follower
from ablstream.sources.files.ledger import Ledger, path_digest
from ablstream.sources.files.open_file import OpenFile, Stopped, name_of
from ablstream.sources.formats.checks import decodable
from ablstream.sources.formats.lines import chunks_of
from ablstream.sources.formats.reading import Input, naming, stream_batches
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.source import Source
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)


class FileSource(Source):
    """The records of a file that the positions do not cover yet, or all that a pipe brings."""

    def __init__(self, path: str | os.PathLike[str], settings: Settings, *, follow: bool) -> None:
        self._path, self._settings, self._follow = path, settings, follow
        size = os.path.getsize(path) if os.path.isfile(path) else None
        super().__init__(name_of(path), lag=size, lag_unit="bytes")

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        ledger, path = Ledger(positions), self._path
        with suppress(Stopped):
            if self._follow and path != "-":  # this returns if the path turns out to be a pipe
                yield from Follower(self, Path(path), self._settings, ledger, stop).batches()
            with naming(self.name), closing(OpenFile(path, stop, growing=self._follow)) as file:
                yield from self._read(file, ledger) if file.is_regular else self._read_pipe(file)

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
