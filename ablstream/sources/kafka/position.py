"""How far a topic has been read, as stored beside the sentences."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ablstream.errors import SettingsError

NO_EPOCH = -1


class Shard(NamedTuple):
    """Share `number` of `total`: the partitions that leave it as their remainder."""

    number: int = 0
    total: int = 1

    @classmethod
    def parse(cls, text: str | None) -> "Shard":
        if text is None:
            return cls()
        parts = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
        if parts is None or int(parts[1]) >= int(parts[2]):
            raise SettingsError(f"shard is K/N, with K from 0 to N-1, not {text!r}.")
        return cls(int(parts[1]), int(parts[2]))

    def share(self, partitions: list[int]) -> list[int]:
        return [partition for partition in partitions if partition % self.total == self.number]

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


@dataclass(frozen=True)
class Position:
    """The next offset of each partition, and the topic that these offsets belong to."""

    cluster: str
    topic: str
    topic_id: str | None
    servers: str
    shard: Shard
    offsets: Mapping[int, int]
    # Of the leader that wrote the record before each offset. An unclean election reuses offsets.
    epochs: Mapping[int, int] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """Not the address: a broker that moves still holds the same records."""
        return f"kafka:{self.cluster}/{self.topic}"

    @property
    def resume_code(self) -> str:
        """Consent to a loss at this position only, so it is harmless if left in a setting."""
        facts = self.key, self.topic_id, sorted(self.offsets.items())
        return f"{zlib.crc32(repr(facts).encode()):08x}"

    def moved(
        self, offsets: Mapping[int, int], epochs: Mapping[int, int] | None = None
    ) -> "Position":
        epochs = {**self.epochs, **(epochs or dict.fromkeys(offsets, NO_EPOCH))}
        known = {partition: epoch for partition, epoch in epochs.items() if epoch != NO_EPOCH}
        return replace(self, offsets={**self.offsets, **offsets}, epochs=known)

    def to_stored(self) -> dict[str, Any]:
        offsets, epochs = (sorted(map(list, each.items())) for each in (self.offsets, self.epochs))
        return vars(self) | {"shard": list(self.shard), "offsets": offsets, "epochs": epochs}

    @classmethod
    def from_stored(cls, value: dict[str, Any]) -> "Position":
        offsets, epochs = dict(value["offsets"]), dict(value.get("epochs", ()))
        return replace(cls(**value), shard=Shard(*value["shard"]), offsets=offsets, epochs=epochs)
