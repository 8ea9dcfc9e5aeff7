"""Messages cut into records that each name their place, and put together again.

A record's key is KEY/RANK.TIME/INDEX/COUNT. No two messages share a record key, so compaction
cannot let a late message replace a newer one; the sender removes old chunks with tombstones.
"""

import re
from typing import NamedTuple

_RECORD_KEY = re.compile(r"(.*)/(\d{1,20})\.(\d{1,20})/(\d{1,9})/(\d{1,9})", re.DOTALL)


class Message(NamedTuple):
    content: bytes
    sent: float  # seconds since the epoch, by the sender's clock


class Version(NamedTuple):
    """Orders the messages of one key."""

    rank: int
    nanoseconds: int
    chunks: int


class ChunkName(NamedTuple):
    key: str
    version: Version
    number: int

    def to_bytes(self) -> bytes:
        rank, nanoseconds, chunks = self.version
        return f"{self.key}/{rank}.{nanoseconds}/{self.number}/{chunks}".encode()

    @classmethod
    def parse(cls, record_key: bytes | None) -> "ChunkName | None":
        """None for a record that someone else wrote."""
        parts = _RECORD_KEY.fullmatch((record_key or b"").decode(errors="replace"))
        if parts is None:
            return None
        rank, nanoseconds, number, chunks = map(int, parts.groups()[1:])
        return (
            cls(parts[1], Version(rank, nanoseconds, chunks), number) if number < chunks else None
        )


class Assembler:
    """The newest whole message of each key, from chunks in any order."""

    def __init__(self) -> None:
        self.messages: dict[str, Message] = {}
        self.versions: dict[str, Version] = {}
        self._partial: dict[str, dict[Version, dict[int, bytes]]] = {}

    def add(self, name: ChunkName, chunk: bytes | None) -> None:
        key, version, number = name
        partial = self._partial.setdefault(key, {})
        if chunk is None:
            partial.pop(version, None)
            if self.versions.get(key) == version:
                del self.versions[key], self.messages[key]
        elif key not in self.versions or version > self.versions[key]:
            chunks = partial.setdefault(version, {})
            chunks[number] = chunk
            if len(chunks) == version.chunks:
                content = b"".join(chunks[number] for number in range(version.chunks))
                self.messages[key] = Message(content, version.nanoseconds / 1e9)
                self.versions[key] = version
                self._partial[key] = {newer: partial[newer] for newer in partial if newer > version}
