"""Limits on connections: how many there are, and how long one may do nothing."""

import asyncio
import resource
import time
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ablstream import limits

_OTHER_FILES = 128  # descriptors kept for the state, the sources and compiled code
_TOO_MANY = (
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n"
    b'content-type: application/json\r\n\r\n{"error":"The daemon has too many connections."}'
)


class Connections:
    """Used on the event loop only."""

    def __init__(self) -> None:
        # Each connection is a file, and the usual soft limit is only 1,024.
        files, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        files = max(files, min(2 * limits.MAX_CONNECTIONS, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
        self.most = min(limits.MAX_CONNECTIONS, max(files - _OTHER_FILES, files // 2))
        self.refused = 0
        self.open: set[Limited] = set()
        # When each is closed unless a request has come. The longest idle is first.
        self.idle: dict[Limited, float] = {}

    def admit(self, connection: "Limited") -> None:
        """Past the limit an idle connection gives way, which is the new one if no other is."""
        self.open.add(connection)
        self.idle[connection] = time.monotonic() + limits.FIRST_REQUEST_SECONDS
        if len(self.open) > self.most:
            self.refused += 1
            unwanted = next(each for each in self.idle if not each.unsent)
            unwanted.turn_away()
            self.remove(unwanted)

    def remove(self, connection: "Limited") -> None:
        self.open.discard(connection)
        self.idle.pop(connection, None)

    def close_silent(self) -> None:
        now = time.monotonic()
        for connection in list(self.open):
            if connection.is_silent(now):
                connection.transport.abort()


class Limited(asyncio.Protocol):
    """A connection of any protocol, which the pool counts and watches."""

    transport: asyncio.Transport

    def __init__(self, pool: Connections, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._pool = pool
        self._unsent, self._read_at = 0, 0.0

    @property
    def unsent(self) -> int:
        return self.transport.get_write_buffer_size()

    def is_silent(self, now: float) -> bool:
        if (unsent := self.unsent) != self._unsent:
            self._unsent, self._read_at = unsent, now
        if unsent:
            return now > self._read_at + limits.STALL_SECONDS
        return now > self._pool.idle.get(self, now)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = transport
        self._pool.admit(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._pool.remove(self)
        super().connection_lost(exc)

    def turn_away(self) -> None:
        self.transport.close()

    def begin_work(self) -> None:
        self._pool.idle.pop(self, None)

    def end_work(self) -> None:
        if self in self._pool.open:
            self._pool.idle[self] = time.monotonic() + limits.IDLE_SECONDS


class Connection(Limited, HttpToolsProtocol):
    """On its own, uvicorn waits for ever for a request, and for its answer to be read."""

    _head_bytes: int | None = None  # while the head of a request is arriving

    def turn_away(self) -> None:
        if self.cycle is None:
            self.transport.write(_TOO_MANY)
        super().turn_away()

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > limits.MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response("The address and headers are too long.")

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self.begin_work()
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self.end_work()
        super().on_response_complete()
