"""Messages cut into records that each name their place, and put together again.

A record's key is KEY/RANK.TIME/INDEX/COUNT. No two messages share a record key, so compaction
cannot let a late message replace a newer one; the sender removes old chunks with tombstones.
"""

import re
from collections import Counter
from collections.abc import Iterable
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
        name = cls(parts[1], Version(rank, nanoseconds, chunks), number)
        return name if number < chunks else None


def newest_whole(names: Iterable[ChunkName]) -> dict[str, Version]:
    """For each key, the newest version of which every chunk is among `names`."""
    counts = Counter((name.key, name.version) for name in names)
    return dict(sorted(whole for whole, count in counts.items() if count == whole[1].chunks))
