"""Fetched records as batches, each with the position that follows it."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from kafka.consumer.fetcher import ConsumerRecord

from ablstream.config import Settings
from ablstream.limits import BATCH_BYTES
from ablstream.sources.kafka.position import Position
from ablstream.text.batch import Batch
from ablstream.text.records import decode_records


def to_batches(
    records: list[ConsumerRecord], before: Position, after: Position, name: str, settings: Settings
) -> Iterator[tuple[Batch, Position]]:
    """At least one batch: a transaction marker moves the position without being a record."""
    values = [record.value for record in records]
    sizes = list(accumulate((len(value or b"") for value in values), initial=0))
    start, position = 0, before
    while position is not after:
        end = max(start + 1, bisect_right(sizes, sizes[start] + BATCH_BYTES) - 1)
        part = records[start:end]
        if end < len(records):
            position = position.moved({record.partition: record.offset + 1 for record in part})
        else:
            position = after
        decoded = decode_records(values[start:end], settings.input_format, settings.text_field)
        rejections = [
            rejection._replace(detail=f"{rejection.detail} ({_place(part[rejection.record])})")
            for rejection in decoded.rejections
        ]
        origin = f"{name}, batch from {_place(part[0])}" if part else name
        yield (
            Batch(decoded.texts, rejections, {position.key: position.to_stored()}, origin),
            position,
        )
        start = end


def _place(record: ConsumerRecord) -> str:
    return f"partition {record.partition}, offset {record.offset}"
