"""One unbroken spell of reading a topic. After any error it is thrown away."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord

from ablstream.sources.kafka.clients import REFUSALS, TIMEOUT_MS, Clients
from ablstream.sources.kafka.position import NO_EPOCH, Position, Shard
from ablstream.sources.kafka.unpacking import epoch_of, fetch_whole_batches

log = logging.getLogger(__name__)

_POLL_RECORDS = 8_192
# A group without members loses its offsets when they are not renewed.
_RENEW_SECONDS = 600


class ReconnectError(Exception):
    """The topic or its group is not as it was: connect again to learn how."""


class ReadError(Exception):
    """A fetch could not be used. The consumer would spin if it were polled again."""


class Connection:
    def __init__(
        self, clients: Clients, admin: KafkaAdminClient, consumer: KafkaConsumer, shard: Shard
    ) -> None:
        self._clients, self._admin, self._consumer = clients, admin, consumer
        fetch_whole_batches(consumer)
        if not (facts := clients.describe(admin)):
            raise errors.KafkaError("the topic does not exist")
        self._facts, url, cluster = facts, clients.url, admin.describe_cluster()["cluster_id"]
        self._share = [TopicPartition(url.topic, n) for n in shard.share(facts.partitions)]
        self.unread = Position(cluster, url.topic, facts.id, url.servers, shard, {})
        self._committed: tuple[Mapping[int, int], float] | None = None
        self._group_refused = False

    def firsts(self) -> dict[int, int]:
        return {each[1]: at for each, at in self._consumer.beginning_offsets(self._share).items()}

    def ends(self) -> dict[int, int]:
        return {each[1]: at for each, at in self._consumer.end_offsets(self._share).items()}

    def seek(self, position: Position) -> None:
        self._consumer.assign(self._share)
        for each in self._share:
            offset, epoch = position.offsets[each[1]], position.epochs.get(each[1], NO_EPOCH)
            # The consumer's own `seek` takes no epoch.
            self._consumer._subscription.seek(each, OffsetAndMetadata(offset, "", epoch))

    def divergence(self, position: Position) -> dict[int, int]:
        """For each partition that lost records we had read, the offset from which, or 0."""
        self.seek(position)
        try:
            for partition in self._share * 2:  # one call asks the leaders, the next one raises
                self._consumer.position(partition, TIMEOUT_MS)
        except errors.LogTruncationError as error:
            return {each[1]: at.offset if at else 0 for each, at in error.divergent_offsets.items()}
        return {}

    def read(self, position: Position) -> tuple[list[ConsumerRecord], Position]:
        """Items for `unpack`, and the position past them and past any transaction markers."""
        consumer = self._consumer
        try:
            fetched = consumer.poll(timeout_ms=200, max_records=_POLL_RECORDS)
            offsets = {each.partition: consumer.position(each) for each in self._share}
        except (errors.LogTruncationError, errors.OffsetOutOfRangeError):
            raise ReconnectError("a partition has lost records") from None
        except (errors.RetriableError, *REFUSALS):
            raise
        except Exception as error:  # each codec has errors of its own
            raise ReadError(type(error).__name__) from None
        epochs = {each.partition: epoch_of(consumer, each) for each in self._share}
        return list(chain.from_iterable(fetched.values())), position.moved(offsets, epochs)

    def check_topic(self) -> None:
        if self._clients.describe(self._admin) != self._facts:
            raise ReconnectError("the topic has changed")

    def commit(self, group: str, position: Position | None) -> None:
        """Only for lag tools: we never read these offsets back, so a refusal stops nothing."""
        if not position or replace(position, offsets={}, epochs={}) != self.unread:
            return
        if (mark := (position.offsets, time.monotonic() // _RENEW_SECONDS)) == self._committed:
            return
        offsets = {
            TopicPartition(position.topic, number): OffsetAndMetadata(offset, "", NO_EPOCH)
            for number, offset in position.offsets.items()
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
