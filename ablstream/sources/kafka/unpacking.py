"""Take values out of Kafka's record batches, several times faster than the client does.

The client builds two objects for each record, which costs more than learning from it. Here it
still fetches, checks and filters out aborted batches, but sees each batch as one record, whose
value is the batch. This leans on its internals, so its version is pinned.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from kafka import KafkaConsumer, errors
from kafka.consumer.fetcher import ConsumerRecord, Fetcher
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint


def fetch_whole_batches(consumer: KafkaConsumer) -> None:
    consumer._fetcher.PartitionRecords = _partition_records


def unpack(fetched: ConsumerRecord) -> tuple[Sequence[int], list[bytes | None]]:
    """The offsets and values in one item from such a consumer. It is decompressed only now."""
    batch = fetched.value
    if not isinstance(batch, _WholeBatch):
        return [fetched.offset], [batch]
    records = DefaultRecordBatch.__iter__(batch)
    if len(batch) == batch.last_offset_delta + 1:
        offsets = range(batch.base_offset, batch.last_offset + 1)
        return offsets, _values(bytes(batch._buffer), batch._pos, len(batch))
    compacted = [next(records) for _ in range(len(batch))]
    return [record.offset for record in compacted], [record.value for record in compacted]


def _values(data: bytes, at: int, count: int) -> list[bytes | None]:
    """A record is length, attributes, time, offset, key, value and headers.

    Numbers are zigzag varints: one even byte under 128 holds twice the number, and 1 is null.
    """
    values: list[bytes | None] = []
    for _ in range(count):
        length = data[at]
        if length < 128:
            at += 1
            end = at + (length >> 1)
        else:
            length, at = decode_varint(data, at)
            end = at + abs(length)
        at += 1
        while data[at] > 127:
            at += 1
        at += 1
        while data[at] > 127:
            at += 1
        if data[at + 1] == 1:
            at += 2
        else:
            length, at = decode_varint(data, at + 1)
            at += length
        length = data[at]
        if length & 129:
            length, at = decode_varint(data, at)
            values.append(data[at : at + length] if length >= 0 else None)
        else:
            values.append(data[at + 1 : at + 1 + (length >> 1)])
        at = end
    if at != len(data):
        raise errors.CorruptRecordError("the records do not fill their batch")
    return values


class _WholeBatch(DefaultRecordBatch):
    __slots__ = ()

    def __len__(self) -> int:
        return int(self._num_records)

    def __iter__(self) -> Iterator[DefaultRecord]:
        yield DefaultRecord(0, self.last_offset, 0, 0, None, self, [])


class _WholeBatches:
    def __init__(self, records: Any) -> None:
        self._records = records

    def next_batch(self) -> Any:
        batch = self._records.next_batch()
        # Lone plain records, which transaction markers are too, are left to the client.
        if batch and batch.magic == 2 and (batch.records_count > 1 or batch.compression_type):
            batch.__class__ = _WholeBatch
        return batch


def _partition_records(offset: int, partition: Any, records: Any, **options: Any) -> Any:
    return Fetcher.PartitionRecords(offset, partition, _WholeBatches(records), **options)
