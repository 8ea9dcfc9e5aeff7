"""What the daemon asks of a source."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any

from ablstream.text.batch import Batch


@dataclass
class Link:
    """The health of a source, a shard or a topic written to. Any thread may look at any time."""

    name: str  # safe to show: no secret
    problem: str | None = None  # why it is waiting, such as a broker that is down
    lag: int | None = None  # what is left to read, where that is known
    lag_unit: str = "records"  # or "bytes"


class Source(Link, ABC):
    @abstractmethod
    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        """What follows the stored `positions`. When it is resumed, its last batch is on disk."""
