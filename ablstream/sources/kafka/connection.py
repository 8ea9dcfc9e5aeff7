"""One unbroken spell of reading a topic. After any error it is thrown away."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord

from ablstream.sources.kafka.clients import REFUSALS, TIMEOUT_MS, Clients, TopicFacts
from ablstream.sources.kafka.position import NO_EPOCH, Position, Shard
from ablstream.sources.kafka.recovery import Bounds
from ablstream.sources.kafka.unpacking import epoch_of, fetch_whole_batches

log = logging.getLogger(__name__)

_POLL_RECORDS = 8_192
# A group without members loses its offsets when they are not renewed.
_RENEW_SECONDS = 600


class ReconnectError(Exception):
    """The topic or its group is not as it was: connect again to learn how."""


class ReadError(Exception):
    """A fetch could not be used. The consumer would spin if it were polled again."""


class NoTopicError(errors.KafkaError):
    def __str__(self) -> str:
        return "the topic does not exist"


class Connection:
    def __init__(
        self, clients: Clients, admin: KafkaAdminClient, consumer: KafkaConsumer, shard: Shard
    ) -> None:
        self._clients, self._admin, self._consumer = clients, admin, consumer
        fetch_whole_batches(consumer)
        self._facts = self._describe()
        self._topic = clients.url.topic
        self._partitions = [
            TopicPartition(self._topic, number) for number in shard.share(self._facts.partitions)
        ]
        cluster = admin.describe_cluster()["cluster_id"]
        self.unread = Position(cluster, self._topic, self._facts.id, clients.url.servers, shard, {})
        self._committed: tuple[Mapping[int, int], float] | None = None
        self._group_refused = False

    def bounds(self) -> dict[int, Bounds]:
        firsts = _by_number(self._consumer.beginning_offsets(self._partitions).items())
        return {number: Bounds(firsts[number], end) for number, end in self.ends().items()}

    def ends(self) -> dict[int, int]:
        return _by_number(self._consumer.end_offsets(self._partitions).items())

    def seek(self, position: Position) -> None:
        self._consumer.assign(self._partitions)
        for each in self._partitions:
            offset, epoch = position.offsets[each[1]], position.epochs.get(each[1], NO_EPOCH)
            # The consumer's own `seek` takes no epoch.
            self._consumer._subscription.seek(each, OffsetAndMetadata(offset, "", epoch))

    def divergence(self, position: Position) -> dict[int, int | None]:
        """For each partition that lost records we had read, the offset from which, if known."""
        self.seek(position)
        try:
            for partition in self._partitions * 2:  # one call asks the leaders, the next one raises
                self._consumer.position(partition, TIMEOUT_MS)
        except errors.LogTruncationError as error:
            return {
                each.partition: at and at.offset for each, at in error.divergent_offsets.items()
            }
        return {}

    def read(self, position: Position) -> tuple[list[ConsumerRecord], Position]:
        """Items for `unpack`, and the position past them and past any transaction markers."""
        consumer = self._consumer
        try:
            fetched = consumer.poll(timeout_ms=200, max_records=_POLL_RECORDS)
            offsets = {each.partition: consumer.position(each) for each in self._partitions}
        except (errors.LogTruncationError, errors.OffsetOutOfRangeError):
            raise ReconnectError("a partition has lost records") from None
        except (errors.RetriableError, *REFUSALS):
            raise
        except Exception as error:  # each codec has errors of its own
            raise ReadError(type(error).__name__) from None
        epochs = {each.partition: epoch_of(consumer, each) for each in self._partitions}
        return list(chain.from_iterable(fetched.values())), position.moved(offsets, epochs)

    def check_topic(self) -> None:
        if self._describe() != self._facts:
            raise ReconnectError("the topic has changed")

    def commit(self, group: str, position: Position) -> None:
        """Only for lag tools: we never read these offsets back, so a refusal stops nothing."""
        mark = position.offsets, time.monotonic() // _RENEW_SECONDS
        if mark == self._committed or replace(position, offsets={}, epochs={}) != self.unread:
            return
        offsets = {
            partition: OffsetAndMetadata(position.offsets[partition.partition], "", -1)
            for partition in self._partitions
            if partition.partition in position.offsets
        }
        try:
            failures = set(self._admin.alter_group_offsets(group, offsets).values())
        except errors.BrokerResponseError as error:
            failures = {type(error)}
        failures.discard(errors.NoError)
        if errors.NotCoordinatorError in failures:
            raise ReconnectError("the group has moved")  # the client caches its coordinator
        if any(issubclass(failure, errors.RetriableError) for failure in failures):
            return
        if failures and not self._group_refused:
            self._group_refused = True
            log.warning(
                "%s: lag tools will not see us, as group %s refused our offsets (%s).",
                *(self._clients.url, group, failures.pop().__name__),
            )
        self._committed = mark

    def _describe(self) -> TopicFacts:
        facts = self._clients.describe(self._admin)
        if facts is None:
            raise NoTopicError
        return facts


def _by_number(offsets: Iterable[tuple[TopicPartition, int]]) -> dict[int, int]:
    return {partition.partition: offset for partition, offset in offsets}
