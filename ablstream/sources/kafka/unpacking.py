"""Take values out of Kafka's record batches, several times faster than the client does.

The client builds two objects for each record, which costs more than learning from it. Here it
still fetches, checks and filters out aborted batches, but sees each batch as one record, whose
value is the batch. This leans on its internals, so its version is pinned.
"""

from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer, errors
from kafka.consumer.fetcher import ConsumerRecord, Fetcher
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint

Record = tuple[int, bytes | None, bytes]  # offset, key and value


def fetch_whole_batches(consumer: KafkaConsumer) -> None:
    def partition_records(offset: int, partition: Any, records: Any, **options: Any) -> Any:
        fetched = PartitionRecords(offset, partition, _WholeBatches(records), **options)
        # An empty fetch would make the client forget the epoch, and so miss an unclean election.
        fetched.leader_epoch = epoch_of(consumer, partition)
        return fetched

    consumer._fetcher.PartitionRecords = partition_records


def epoch_of(consumer: KafkaConsumer, partition: Any) -> int:
    """The epoch of the leader that wrote the last record read, or -1."""
    return int(consumer._subscription.assignment[partition].position.leader_epoch)


def unpack(fetched: ConsumerRecord, keyed: bool) -> list[Record]:
    """The records in one item, with their keys if `keyed`. It is decompressed only now."""
    batch = fetched.value
    if not isinstance(batch, _WholeBatch):
        return [(fetched.offset, fetched.key, batch or b"")]
    records = DefaultRecordBatch.__iter__(batch)
    if len(batch) == batch.last_offset_delta + 1:
        offsets = range(batch.base_offset, batch.last_offset + 1)
        return _records(bytes(batch._buffer), batch._pos, offsets, keyed)
    left = (next(records) for _ in range(len(batch)))  # by compaction
    return [(each.offset, each.key, each.value or b"") for each in left]


def _records(data: bytes, at: int, offsets: range, keyed: bool) -> list[Record]:
    """A record is length, attributes, time, offset, key, value and headers.

    Numbers are zigzag varints: one even byte under 128 holds twice the number, and 1 is null.
    """
    records = []
    for offset in offsets:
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
            key, at = None, at + 2
        else:
            length, at = decode_varint(data, at + 1)
            at += length
            key = data[at - length : at] if keyed else None
        length = data[at]
        if length & 129:
            length, at = decode_varint(data, at)
            records.append((offset, key, data[at : at + max(length, 0)]))
        else:
            records.append((offset, key, data[at + 1 : at + 1 + (length >> 1)]))
        at = end
    if at != len(data):
        raise errors.CorruptRecordError("the records do not fill their batch")
    return records


class PartitionRecords(Fetcher.PartitionRecords):
    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction may leave a control batch empty, which the client does not expect."""
        return bool(batch.records_count and super()._contains_abort_marker(batch))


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
        # Transaction markers and lone plain records are left to the client.
        whole = batch and batch.magic == 2 and not batch.is_control_batch
        if whole and (batch.records_count > 1 or batch.compression_type):
            batch.__class__ = _WholeBatch
        return batch
