"""Keyed messages of any size on a compacted topic: whole or not at all, and the newest wins."""

import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition, errors
from kafka.admin import ConfigResource

from ablstream.config import Settings
from ablstream.errors import NoSnapshotError, SourceError
from ablstream.scale.chunks import ChunkName, Message, Version, newest_whole
from ablstream.sources.kafka.clients import TIMEOUT_MS, Clients, TopicFacts
from ablstream.sources.kafka.url import KafkaUrl

SNAPSHOT = "snapshot"  # the key of a daemon's latest

_CHUNK_BYTES = 512 * 1024
_ROUNDS = 4  # senders that never pause must not keep a reader from returning
_SETTINGS_REFUSED = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
)
_COMPACT = {"cleanup.policy": "compact"}
# Kafka never compacts the segment that it is writing, so segments are kept short.
_QUICK_COMPACTION = {
    "segment.bytes": str(32 * 2**20),
    "segment.ms": "600000",
    "min.cleanable.dirty.ratio": "0.1",
    "max.compaction.lag.ms": "600000",
    "delete.retention.ms": "3600000",
}

Chunks = dict[ChunkName, int]  # the partition of each chunk that has no tombstone yet


class MessageTopic:
    """For one thread, and one sender for each key. Holds no connection between calls.

    Every call raises SourceError if the broker fails, and may then be tried again.
    """

    def __init__(self, spec: str, settings: Settings) -> None:
        self._url = KafkaUrl.parse(spec)
        self._clients = Clients(self._url, settings)
        self.name = str(self._url)
        self._topic_id: str | None = None
        self._offsets: dict[TopicPartition, int] = {}
        self._chunks: dict[ChunkName, bytes] = {}
        self._followed: dict[str, Version] = {}
        self._written: dict[tuple[str | None, str], Chunks] = {}

    def send(self, key: str, content: bytes, rank: int = 0) -> bool:
        """Replace the key's message, unless that has a higher `rank`; returns whether it did.

        1. Remove what unfinished sends left. 2. Write the chunks. 3. Remove the old message.
        """
        with self._explaining():
            with self._clients.admin() as admin:
                facts = self._clients.describe(admin) or self._create(admin)
                size = self._chunk_bytes(admin)
            live = self._live_chunks(key, facts)
            old = newest_whole(live).get(key)
            if old and old.rank > rank:
                return False
            # Past every earlier time, even if the clock was set back.
            now = max([time.time_ns(), *(name.version.nanoseconds + 1 for name in live)])
            new = Version(rank, now, max(1, -(-len(content) // size)))
            partition = zlib.crc32(key.encode()) % len(facts.partitions)
            with closing(self._clients.producer()) as producer:
                self._remove(producer, live, [name for name in live if name.version != old])
                names = [ChunkName(key, new, number) for number in range(new.chunks)]
                live.update(dict.fromkeys(names, partition))
                chunks = (content[name.number * size : (name.number + 1) * size] for name in names)
                try:
                    self._write(producer, live, zip(names, chunks, strict=True))
                except errors.KafkaError:
                    self._written.clear()  # only the topic knows which chunks arrived
                    raise
                self._remove(producer, live, [name for name in live if name.version != new])
        return True

    def follow(self) -> dict[str, Message]:
        """Each key's newest whole message that no earlier call gave. Reads only what is new."""
        with self._explaining():
            with self._clients.admin() as admin:
                if not (facts := self._clients.describe(admin)):
                    return {}
            if facts.id != self._topic_id:
                self._topic_id, self._offsets, self._chunks, self._followed = facts.id, {}, {}, {}
            for _, name, chunk in self._read(facts, self._offsets):
                if chunk is None:
                    self._chunks.pop(name, None)
                else:
                    self._chunks[name] = chunk
        news = {}
        for key, version in newest_whole(self._chunks).items():
            chunks = [self._chunks.pop(ChunkName(key, version, n)) for n in range(version.chunks)]
            if version > self._followed.get(key, ()):
                self._followed[key] = version
                news[key] = Message(b"".join(chunks), version.nanoseconds / 1e9)
        return news

    def _read(
        self, facts: TopicFacts, offsets: dict[TopicPartition, int]
    ) -> Iterator[tuple[int, ChunkName, bytes | None]]:
        """Each record's partition, name and chunk, from `offsets`, which it moves to the end."""
        partitions = [TopicPartition(self._url.topic, number) for number in facts.partitions]
        options = {"auto_offset_reset": "earliest", "max_partition_fetch_bytes": 8 * 2**20}
        with self._clients.consumer(**options) as consumer:
            consumer.assign(partitions)
            for partition, offset in offsets.items():
                consumer.seek(partition, offset)
            # While we read, a message may be compacted away in favour of one past our end.
            for _ in range(_ROUNDS):
                ends, progressed = consumer.end_offsets(partitions), time.monotonic()
                if all(offsets.get(each, 0) >= end for each, end in ends.items()):
                    return
                while any(offsets.get(each, 0) < end for each, end in ends.items()):
                    for record in chain(*consumer.poll(timeout_ms=200, max_records=64).values()):
                        if name := ChunkName.parse(record.key):
                            yield record.partition, name, record.value
                    reached = {each: consumer.position(each, TIMEOUT_MS) or 0 for each in ends}
                    if reached != offsets:
                        offsets.update(reached)
                        progressed = time.monotonic()
                    elif time.monotonic() > progressed + TIMEOUT_MS / 1000:
                        raise errors.KafkaTimeoutError("the topic stopped short of its end")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except errors.KafkaError as error:
            raise SourceError(f"{self.name}: {self._clients.explain(error)}") from None

    def _create(self, admin: KafkaAdminClient) -> TopicFacts:
        with suppress(errors.TopicAlreadyExistsError):
            try:
                admin.create_topics({self._url.topic: {"configs": _COMPACT | _QUICK_COMPACTION}})
            except _SETTINGS_REFUSED:  # hosted clusters allow few of them
                admin.create_topics({self._url.topic: {"configs": _COMPACT}})
        admin.wait_for_topics([self._url.topic])
        facts = self._clients.describe(admin)
        if facts is None:
            raise SourceError(f"{self.name} was created, but not every broker knows it yet.")
        return facts

    def _chunk_bytes(self, admin: KafkaAdminClient) -> int:
        asked = ConfigResource("TOPIC", self._url.topic, ["cleanup.policy", "max.message.bytes"])
        config = admin.describe_configs([asked], config_filter="all")["topic"][self._url.topic]
        if not config:
            raise SourceError(f"{self.name}: the broker refused to show the topic's settings.")
        if config["cleanup.policy"]["value"] != "compact":
            raise SourceError(
                f"{self.name} needs cleanup.policy=compact, or its newest message would expire. "
                "Set that, or name a topic that does not exist yet."
            )
        return min(_CHUNK_BYTES, int(config["max.message.bytes"]["value"]) // 2)

    def _live_chunks(self, key: str, facts: TopicFacts) -> Chunks:
        """Read from the topic once; from then on we know what we wrote."""
        if (facts.id, key) not in self._written:
            live: Chunks = {}
            for partition, name, chunk in self._read(facts, {}):
                if chunk is None:
                    live.pop(name, None)
                elif name.key == key:
                    live[name] = partition
            self._written[facts.id, key] = live
        return self._written[facts.id, key]

    def _remove(self, producer: KafkaProducer, live: Chunks, names: list[ChunkName]) -> None:
        self._write(producer, live, ((name, None) for name in names))
        for name in names:
            del live[name]

    def _write(
        self,
        producer: KafkaProducer,
        live: Chunks,
        records: Iterable[tuple[ChunkName, bytes | None]],
    ) -> None:
        sent = [
            producer.send(self._url.topic, chunk, name.to_bytes(), partition=live[name])
            for name, chunk in records
        ]
        for future in sent:
            future.get()  # a broker's refusal arrives only here


def read_snapshot(spec: str, settings: Settings) -> bytes:
    """The last one sent, even if it is an earlier version."""
    topic = MessageTopic(spec, settings)
    if (snapshot := topic.follow().get(SNAPSHOT)) is None:
        raise NoSnapshotError(f"No snapshot has been published to {topic.name}.")
    return snapshot.content
