"""What the daemon asks of a source."""

from collections.abc import Iterator, Mapping
from threading import Event
from typing import Any, Protocol

from ablstream.text.batch import Batch


class Source(Protocol):
    """Read by one thread; other threads may look at the attributes at any time."""

    name: str  # safe to show: no secret
    lag: int | None  # what is left to read, where that is known
    lag_unit: str  # "bytes" or "records"
    problem: str | None  # why intake is waiting, such as a broker that is down

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        """Yield what follows the stored `positions`, until the source ends or `stop` is set.

        When the iterator is resumed, the batch that it last yielded is on disk.
        """
        ...
