"""Raw bytes from a file or a pipe, a chunk at a time. An empty chunk means "nothing more yet"."""

import os
import select
import stat
import time
from contextlib import suppress
from pathlib import Path
from threading import Event

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats.lines import Chunks

POLL_SECONDS = 0.05
_GATHER_SECONDS = 0.02
_OVERLAP_BYTES = 4096


class Stopped(BaseException):
    """Unwinds a reader without the flush that the end of its input would bring."""


class Rewritten(InputError):
    """What was read from a file is no longer in it."""

    def __init__(self) -> None:
        super().__init__("was truncated or rewritten while it was being read")


def name_of(path: str | os.PathLike[str]) -> str:
    return "stdin" if path == "-" else os.fspath(path)


class OpenFile:
    """A file held open, so that it can be read to its end after a rename. "-" is standard input."""

    def __init__(self, path: str | os.PathLike[str], stop: Event, *, growing: bool = False) -> None:
        self.path, self.stop = Path(path), stop
        # Without O_NONBLOCK, opening a named pipe waits for a writer, deaf to `stop`.
        self.descriptor = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        status = self.status()
        self.inode = status.st_ino
        self.is_regular = stat.S_ISREG(status.st_mode) and path != "-"
        self.growing = growing  # while true, `read` waits at the end for more
        self.modified = status.st_mtime_ns  # never later than what has been read
        self.position = 0
        self._start = b""

    def close(self) -> None:
        os.close(self.descriptor)

    def status(self) -> os.stat_result:
        return os.fstat(self.descriptor)

    def unread(self) -> int:
        return max(self.status().st_size - self.position, 0)

    def read(self, preview: bool = False) -> Chunks:
        """The file from its start. A `preview` takes what it holds now, and does not count."""
        return self._read_regular(preview) if self.is_regular else self._read_pipe()

    def _read_regular(self, preview: bool) -> Chunks:
        position, overlap = 0, b""
        while not self.stop.is_set():
            modified = self.status().st_mtime_ns
            # Each read repeats the end of the last one. That shows a truncation even when the
            # file has since grown past its old size.
            data = os.pread(self.descriptor, len(overlap) + BATCH_BYTES, position - len(overlap))
            if not data.startswith(overlap or self._start):
                raise Rewritten
            self._start, self.modified = self._start or data[:_OVERLAP_BYTES], modified
            chunk, overlap = data[len(overlap) :], data[-_OVERLAP_BYTES:]
            if not chunk and (preview or not self.growing):
                return
            position += len(chunk)
            self.position = self.position if preview else position
            yield chunk
        raise Stopped

    def _read_pipe(self) -> Chunks:
        """Up to a batch of what arrives in a moment, each time."""
        # A named pipe may get another writer. The one behind /dev/fd/N cannot.
        endless = self.growing and self.path.resolve().is_fifo()
        while not self.stop.is_set():
            chunk, piece, deadline = b"", None, time.monotonic() + POLL_SECONDS
            with suppress(BlockingIOError):  # the next writer came between the two calls
                while piece != b"" and len(chunk) < BATCH_BYTES and self._has_data(deadline):
                    deadline = deadline if chunk else time.monotonic() + _GATHER_SECONDS
                    chunk += (piece := os.read(self.descriptor, BATCH_BYTES - len(chunk)))
            if chunk:
                yield chunk
            if piece == b"" and not endless:
                return
            if len(chunk) < BATCH_BYTES:
                yield b""
            if piece == b"":
                self.stop.wait(POLL_SECONDS)
        raise Stopped

    def _has_data(self, deadline: float) -> bool:
        return any(select.select([self.descriptor], [], [], max(deadline - time.monotonic(), 0)))
