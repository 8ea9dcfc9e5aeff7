"""What the daemon asks of a source."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any, Protocol

from ablstream.text.batch import Batch


class Health(Protocol):
    """What the status and the metrics show of a source. Any thread may look at any time."""

    name: str  # safe to show: no secret
    lag: int | None  # what is left to read, where that is known
    lag_unit: str  # "bytes" or "records"
    problem: str | None  # why intake is waiting, such as a broker that is down


@dataclass
class Link:
    """The health of something else that the daemon relies on: a shard, or a topic it writes to."""

    name: str
    problem: str | None = None
    lag: int | None = None
    lag_unit: str = "records"


class Source(Health, Protocol):
    """Read by one thread."""

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        """Yield what follows the stored `positions`, until the source ends or `stop` is set.

        When the iterator is resumed, the batch that it last yielded is on disk.
        """
        ...
