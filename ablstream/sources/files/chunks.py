"""Raw bytes from a file or a pipe, a chunk at a time. An empty chunk means "nothing more yet"."""

import os
import select
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES

Chunks = Iterator[bytes]

STDIN_NAME = "stdin"
# Read by descriptor: a thread blocked inside sys.stdin would hold its lock at exit.
STDIN_DESCRIPTOR = 0

POLL_SECONDS = 0.05
_GATHER_SECONDS = 0.02
_OVERLAP_BYTES = 4096


class Stopped(Exception):
    """Unwinds a reader without the flush that the end of its input would bring."""


class Rewritten(InputError):
    """What was read from a file is no longer in it."""


class OpenFile:
    """A file held open, so that it can be read to its end after a rename or a deletion."""

    def __init__(self, path: Path, stop: Event, *, growing: bool = False) -> None:
        self.path = path
        self.stop = stop
        # Without O_NONBLOCK, opening a named pipe waits for a writer, deaf to `stop`.
        self.descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        status = self.status()
        self.inode = status.st_ino
        self.is_regular = stat.S_ISREG(status.st_mode)
        self.growing = growing  # while true, `read` waits at the end for more
        self.modified = status.st_mtime_ns  # never later than what has been read
        self._position = 0
        self._start = b""

    def close(self) -> None:
        os.close(self.descriptor)

    def status(self) -> os.stat_result:
        return os.fstat(self.descriptor)

    def unread(self) -> int:
        """How many bytes lie beyond the last chunk of `read`."""
        return max(self.status().st_size - self._position, 0)

    def ends_mid_line(self) -> bool:
        return os.pread(self.descriptor, 1, max(self._position - 1, 0)) not in (b"\n", b"")

    def preview(self) -> Chunks:
        """What the file holds now, from its start."""
        for chunk in self._chunks():
            if not chunk:
                return
            yield chunk

    def read(self) -> Chunks:
        """The file from its start, for as long as it is `growing`."""
        for chunk in self._chunks():
            if not chunk and not self.growing:
                return
            self._position += len(chunk)
            yield chunk

    def _chunks(self) -> Chunks:
        position, overlap = 0, b""
        while not self.stop.is_set():
            modified = self.status().st_mtime_ns
            # Each read repeats the end of the last one. That shows a truncation even when the
            # file has since grown past its old size.
            data = os.pread(self.descriptor, len(overlap) + BATCH_BYTES, position - len(overlap))
            if not data.startswith(overlap or self._start):
                raise Rewritten("was truncated or rewritten while it was being read")
            self._start = self._start or data[:_OVERLAP_BYTES]
            self.modified = modified
            chunk, overlap = data[len(overlap) :], data[-_OVERLAP_BYTES:]
            position += len(chunk)
            yield chunk
        raise Stopped


def pipe_chunks(descriptor: int, stop: Event, *, endless: bool = False) -> Chunks:
    """What arrives on a pipe or a terminal. An `endless` one outlives its writers."""
    while not stop.is_set():
        chunk, ended = _gather(descriptor)
        if chunk:
            yield chunk
        if ended and not endless:
            return
        if len(chunk) < BATCH_BYTES:
            yield b""
        if ended:
            stop.wait(POLL_SECONDS)
    raise Stopped


def _gather(descriptor: int) -> tuple[bytes, bool]:
    """Up to a batch of what arrives in a moment, and whether the writer has left."""
    data = bytearray()
    deadline = time.monotonic() + POLL_SECONDS
    while len(data) < BATCH_BYTES:
        if not select.select([descriptor], [], [], max(deadline - time.monotonic(), 0))[0]:
            break
        try:
            piece = os.read(descriptor, BATCH_BYTES - len(data))
        except BlockingIOError:  # a named pipe's next writer came between the two calls
            break
        if not piece:
            return bytes(data), True
        if not data:
            deadline = time.monotonic() + _GATHER_SECONDS
        data += piece
    return bytes(data), False
