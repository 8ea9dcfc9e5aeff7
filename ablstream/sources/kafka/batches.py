"""Fetched records as batches, each with the position that follows it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from kafka.consumer.fetcher import ConsumerRecord

from ablstream.config import Settings
from ablstream.limits import BATCH_BYTES
from ablstream.sources.kafka.connection import ReadError
from ablstream.sources.kafka.position import Position
from ablstream.sources.kafka.unpacking import unpack
from ablstream.sources.kafka.values import decode_values
from ablstream.text.batch import Batch


class Batcher:
    def __init__(self, position: Position, name: str, settings: Settings) -> None:
        self._position, self._name, self._settings = position, name, settings
        self._clear()

    def cut(
        self, fetched: list[ConsumerRecord], reached: Position
    ) -> Iterator[tuple[Batch, Position]]:
        """The last batch may be empty: a transaction marker moves the position too."""
        for item in fetched:
            if type(item.value) is bytes and len(item.value) < self._room:
                self._add_lone(item)
                continue
            try:
                offsets, values = unpack(item)
            except Exception as error:  # each codec has errors of its own
                yield self._finish(self._position.moved(self._moves))
                raise ReadError(type(error).__name__) from None
            partition = item.partition
            # The broker sends the whole batch that holds the offset asked for.
            start = bisect_left(offsets, self._position.offsets[partition])
            sizes = [0, *accumulate([len(value or b"") + 1 for value in values])]
            while start < len(values):
                end = bisect_right(sizes, sizes[start] + self._room) - 1
                if end <= start and self._values:
                    yield self._finish(self._position.moved(self._moves))
                    continue
                end = max(end, start + 1)
                self._values += values[start:end]
                self._offsets += offsets[start:end]
                self._partitions += [partition] * (end - start)
                self._room -= sizes[end] - sizes[start]
                self._moves[partition] = offsets[end - 1] + 1
                start = end
            self._moves[partition] = item.offset + 1
        yield self._finish(reached)

    def _add_lone(self, record: ConsumerRecord) -> None:
        """A producer that is never busy sends every record in a batch of its own."""
        self._values.append(record.value)
        self._offsets.append(record.offset)
        self._partitions.append(record.partition)
        self._room -= len(record.value) + 1
        self._moves[record.partition] = record.offset + 1

    def _finish(self, position: Position) -> tuple[Batch, Position]:
        decoded = decode_values(self._values, self._settings)
        rejections = [
            rejection._replace(detail=f"{rejection.detail} ({self._place(rejection.record)})")
            for rejection in decoded.rejections
        ]
        origin = f"{self._name}, batch from {self._place(0)}" if self._values else self._name
        self._position = position
        self._clear()
        positions = {position.key: position.to_stored()}
        return Batch(decoded.texts, rejections, positions, origin), position

    def _place(self, record: int) -> str:
        return f"partition {self._partitions[record]}, offset {self._offsets[record]}"

    def _clear(self) -> None:
        self._values: list[bytes | None] = []
        self._offsets: list[int] = []
        self._partitions: list[int] = []
        self._moves: dict[int, int] = {}
        self._room = BATCH_BYTES
