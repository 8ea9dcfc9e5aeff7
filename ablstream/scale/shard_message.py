"""What a shard writes to the evidence topic: a report often, and its evidence when that changes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import msgspec

from ablstream.errors import SourceError
from ablstream.store.counters import Counters
from ablstream.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class ShardMessage:
    number: int
    total: int
    every: float  # seconds until the shard next reports
    tokenizer: Tokenizer
    counters: Counters | None = None
    evidence: bytes | None = None
    format: Literal[1] = 1

    @property
    def key(self) -> str:
        return f"{'report' if self.evidence is None else 'evidence'} {self.number}/{self.total}"

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)


def read_message(content: bytes, topic: str) -> ShardMessage:
    with suppress(msgspec.DecodeError):
        message = msgspec.msgpack.decode(content, type=ShardMessage)
        if 0 <= message.number < message.total <= 10_000:
            return message
    raise SourceError(f"{topic} holds a message that no shard of this release wrote.")


def progress_of(counters: Counters) -> int:
    """Grows with every change to a shard's evidence, and survives the loss of its state."""
    rejected = sum(counters.rejections.values())
    return counters.sentences + counters.forgotten + counters.skipped + rejected
