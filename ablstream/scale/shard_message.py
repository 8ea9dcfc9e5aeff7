"""What a shard writes to the evidence topic: a report often, and its evidence when that changes."""

from dataclasses import dataclass

import msgpack
from pydantic import TypeAdapter

from ablstream.errors import SourceError
from ablstream.store.counters import Counters
from ablstream.text.tokenizer import Tokenizer

FORMAT = 1


@dataclass(frozen=True)
class ShardMessage:
    number: int
    total: int
    every: float  # seconds until the shard next reports
    tokenizer: Tokenizer
    counters: Counters | None = None
    evidence: bytes | None = None

    @property
    def key(self) -> str:
        return f"{'report' if self.evidence is None else 'evidence'} {self.number}/{self.total}"

    def to_bytes(self) -> bytes:
        return msgpack.packb({"format": FORMAT, **vars(self)}, default=vars)


_READER = TypeAdapter(ShardMessage)


def read_message(content: bytes, topic: str) -> ShardMessage:
    try:
        fields = msgpack.unpackb(content)
        message = _READER.validate_python(fields)
        if fields["format"] == FORMAT and 0 <= message.number < message.total <= 10_000:
            return message
    except (ValueError, KeyError):
        pass
    raise SourceError(f"{topic} holds a message that no shard of this release wrote.")


def progress_of(counters: Counters) -> int:
    """Grows with every change to a shard's evidence, and survives the loss of its state."""
    rejected = sum(counters.rejections.values())
    return counters.sentences + counters.forgotten + counters.skipped + rejected
