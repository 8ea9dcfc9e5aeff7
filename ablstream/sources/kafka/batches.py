"""Fetched records as batches, each with the position that follows it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, repeat
from typing import Any

from kafka.consumer.fetcher import ConsumerRecord

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats import checks
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.kafka import recovery
from ablstream.sources.kafka.connection import ReadError
from ablstream.sources.kafka.position import Position
from ablstream.sources.kafka.unpacking import unpack
from ablstream.sources.kafka.url import KafkaUrl
from ablstream.sources.kafka.values import BINARY, FRAMED, KEY, decode_values
from ablstream.text.batch import Batch


class Batcher:
    """Stops before binary values, unless the address has the code that consents to their loss."""

    def __init__(self, url: KafkaUrl, picker: Picker) -> None:
        self._url, self._picker = url, picker
        self._keyed = picker.settings.speaker_field == KEY
        self._rejects_binary = False
        self._first: list[Any] | None = []  # None once they have been judged

    def cut(
        self, start: Position, fetched: list[ConsumerRecord], reached: Position
    ) -> Iterator[tuple[Batch, Position]]:
        """The last batch may be empty: a transaction marker moves the position too."""
        self._begin(start)
        for item in fetched:
            partition, epoch = item.partition, item.leader_epoch
            # A producer that is never busy sends every record in a batch of its own.
            if type(item.value) is bytes and len(item.value) < self._room:
                self._values.append(item.value)
                self._keys.append(item.key)
                self._places.append((partition, item.offset, epoch))
                self._room -= len(item.value) + 1
                continue
            try:
                offsets, keys, values = unpack(item, self._keyed)
            except Exception as error:  # each codec has errors of its own
                yield from self._finish()
                raise ReadError(type(error).__name__) from None
            # The broker sends the whole batch that holds the offset asked for.
            first = bisect_left(offsets, self._position.offsets[partition])
            sizes = [0, *accumulate([len(value) + 1 for value in values])]
            while first < len(values):
                end = bisect_right(sizes, sizes[first] + self._room) - 1
                if end <= first and self._values:
                    yield from self._finish()
                    continue
                end = max(end, first + 1)
                self._values += values[first:end]
                self._keys += keys[first:end]
                self._places += zip(repeat(partition), offsets[first:end], repeat(epoch))
                self._room -= sizes[end] - sizes[first]
                first = end
        yield from self._finish(reached)

    def _finish(self, reached: Position | None = None) -> Iterator[tuple[Batch, Position]]:
        records = decode_values(self._values, self._keys, self._picker)
        if records and self._first is not None:
            self._judge(self._first + records[: checks.JUDGED_RECORDS])
        # One damaged record among others is only rejected.
        stoppers = [FRAMED, BINARY] if 2 * records.count(BINARY) > len(records) else [FRAMED]
        stop = min((records.index(each) for each in stoppers if each in records), default=None)
        if stop is not None and not self._rejects_binary:
            batch, position = self._batch(records[:stop], None)
            if position.resume_code != self._url.resume:
                yield batch, position
            cause = f"the value at {self._place(stop)} is {records[stop].detail}"
            loss = recovery.Loss(cause, "reject such values until the next start", {})
            recovery.accept([loss], position.resume_code, self._url)
            self._rejects_binary = True
        batch, position = self._batch(records, reached)
        self._begin(position)
        yield batch, position

    def _batch(self, records: list[Any], reached: Position | None) -> tuple[Batch, Position]:
        batch = self._picker.pick(records, lambda record: f" ({self._place(record)})")
        last = {place[0]: place for place in self._places[: len(records)]} if not reached else {}
        position = reached or self._position.moved(
            {partition: offset + 1 for partition, offset, _ in last.values()},
            {partition: epoch for partition, _, epoch in last.values()},
        )
        origin = f"{self._url}, batch from {self._place(0)}" if records else str(self._url)
        stored = {position.key: position.to_stored()}
        return replace(batch, positions=stored, origin=origin), position

    def _judge(self, first: list[Any]) -> None:
        """The first records since the start tell whether an option is lacking."""
        self._first = first if len(first) < checks.JUDGED_RECORDS else None
        objects = [each for each in first if isinstance(each, dict)]
        try:
            checks.check_fields(objects, self._picker, live=True)
            if not any(self._picker.pick(objects).texts):
                checks.check_records(objects, self._picker, live=True)
            if len(lines := checks.sample([each for each in first if type(each) is str])) > 2:
                checks.check_is_plain(lines, self._picker)
        except InputError as error:
            loss = recovery.Loss(f"the topic {error}", "read it as it is", {})
            recovery.accept([loss], self._position.resume_code, self._url)
            self._first = None

    def _place(self, record: int) -> str:
        return "partition {}, offset {}".format(*self._places[record])

    def _begin(self, position: Position) -> None:
        self._position, self._room = position, BATCH_BYTES
        self._values: list[bytes] = []
        self._keys: list[bytes | None] = []
        self._places: list[tuple[int, int, int]] = []  # partition, offset and leader's epoch
