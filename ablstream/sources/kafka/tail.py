"""Read a topic of chunks up to its end, each time from where the last reading stopped."""

import time
from collections.abc import Iterator

from kafka import KafkaConsumer, TopicPartition, errors

from ablstream.sources.kafka.chunks import ChunkName
from ablstream.sources.kafka.clients import TIMEOUT_MS, Clients, TopicFacts

# Senders that never pause must not keep a reader from returning.
_ROUNDS = 4


class Tail:
    def __init__(self, clients: Clients, topic_id: str | None) -> None:
        self._clients = clients
        self.topic_id = topic_id
        self._offsets: dict[TopicPartition, int] = {}

    def read(self, facts: TopicFacts) -> Iterator[tuple[int, ChunkName, bytes | None]]:
        """Yields (partition, name, chunk); the chunk of a tombstone is None."""
        partitions = [TopicPartition(self._clients.url.topic, n) for n in facts.partitions]
        with self._clients.consumer(
            auto_offset_reset="earliest", max_partition_fetch_bytes=8 * 2**20
        ) as consumer:
            consumer.assign(partitions)
            for partition, offset in self._offsets.items():
                consumer.seek(partition, offset)
            # While we read, a message may be compacted away in favour of one past our end.
            for _ in range(_ROUNDS):
                ends = consumer.end_offsets(partitions)
                if self._reached(ends):
                    return
                yield from self._read_to(ends, consumer)

    def _read_to(
        self, ends: dict[TopicPartition, int], consumer: KafkaConsumer
    ) -> Iterator[tuple[int, ChunkName, bytes | None]]:
        progressed = time.monotonic()
        while not self._reached(ends):
            for records in consumer.poll(timeout_ms=200, max_records=64).values():
                for record in records:
                    if name := ChunkName.parse(record.key):
                        yield record.partition, name, record.value
            offsets = {each: consumer.position(each, TIMEOUT_MS) or 0 for each in ends}
            if offsets != self._offsets:
                self._offsets, progressed = offsets, time.monotonic()
            elif time.monotonic() > progressed + TIMEOUT_MS / 1000:
                raise errors.KafkaTimeoutError("the topic stopped short of its end")

    def _reached(self, ends: dict[TopicPartition, int]) -> bool:
        return all(self._offsets.get(partition, 0) >= end for partition, end in ends.items())
