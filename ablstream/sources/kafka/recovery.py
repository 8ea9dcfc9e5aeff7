"""Where reading goes on after connecting, or why it must not."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from kafka import KafkaConsumer, TopicPartition, errors

from ablstream.errors import SourceError
from ablstream.sources.kafka.clients import REFUSALS, TIMEOUT_MS, Clients
from ablstream.sources.kafka.position import Position
from ablstream.sources.kafka.url import KafkaUrl

log = logging.getLogger(__name__)

Bounds = Mapping[int, tuple[int, int]]  # each partition's first offset and end


class Loss(NamedTuple):
    """Something that cannot be read, and the offsets that go on past it."""

    cause: str
    remedy: str
    offsets: dict[int, int]


def replaced(saved: Position, fresh: Position, url: KafkaUrl) -> list[Loss]:
    if saved.cluster != fresh.cluster:
        cause = f"the state was read from cluster {saved.cluster}, and this is {fresh.cluster}"
    elif saved.topic_id and fresh.topic_id and saved.topic_id != fresh.topic_id:
        cause = "the topic was deleted and created again, so the saved offsets are not its own"
    else:
        return []
    start = "its end" if url.from_latest else "its start (or its end, with start=latest)"
    return [Loss(cause, f"read this topic from {start}", {})]


def out_of_range(position: Position, bounds: Bounds, diverged: Mapping[int, int]) -> list[Loss]:
    losses = []
    for partition, (first, end) in bounds.items():
        offset = position.offsets[partition]
        if offset < first:
            cause = f"offsets {offset} to {first - 1} of partition {partition} expired unread"
            losses.append(Loss(cause, "go on from the oldest record left", {partition: first}))
        elif partition in diverged:
            start = max(diverged[partition], first)
            what = f"offsets {start} to {offset - 1} of partition {partition}"
            cause = f"an unclean leader election dropped {what}, which were read and may be reused"
            losses.append(Loss(cause, "read what now stands there", {partition: start}))
        elif offset > end:
            cause = f"the saved offset {offset} is past the end of partition {partition} ({end})"
            losses.append(Loss(cause, "go on from the partition's end", {partition: end}))
    return losses


def unreadable(position: Position, bounds: Bounds, clients: Clients) -> list[Loss]:
    """The damaged batches that stand next in line. The client's errors do not say where."""
    losses = []
    # The broker sends one batch at least, so this reads one at a time.
    with clients.consumer(max_partition_fetch_bytes=1, fetch_max_wait_ms=0) as probe:
        for partition, (first, end) in bounds.items():
            where = TopicPartition(position.topic, partition)
            probe.assign([where])
            start = offset = position.offsets[partition]
            cause = None
            while first <= offset < end and (failure := _failure(probe, where, offset, end)):
                cause = cause or failure
                offset = probe.position(where) + 1
            if cause:
                what = f"offsets {start} to {offset - 1} of partition {partition} are unreadable"
                losses.append(Loss(f"{what} ({cause})", "skip them", {partition: offset}))
    return losses


def accept(losses: list[Loss], code: str, url: KafkaUrl) -> dict[int, int]:
    """The offsets past `losses`, if the address consents to them with `code`."""
    if not losses:
        return {}
    causes = "; ".join(loss.cause for loss in losses)
    remedies = " and ".join(dict.fromkeys(loss.remedy for loss in losses))
    if url.resume != code:
        raise SourceError(
            f"{url}: {causes}. What was learned is kept. To {remedies}, "
            f"start again with ?resume={code} after the topic's name."
        )
    log.warning("%s: %s. As resume=%s asks, we %s.", url, causes, code, remedies)
    return {partition: offset for loss in losses for partition, offset in loss.offsets.items()}


def _failure(probe: KafkaConsumer, where: TopicPartition, offset: int, end: int) -> str | None:
    probe.seek(where, offset)
    try:
        for _ in range(TIMEOUT_MS // 100):
            if probe.poll(timeout_ms=100, max_records=1) or probe.position(where) >= end:
                return None
    except (errors.RetriableError, errors.OffsetOutOfRangeError, *REFUSALS):
        raise
    except Exception as failure:  # each codec has errors of its own
        return type(failure).__name__
    raise errors.KafkaTimeoutError(f"partition {where.partition} sent nothing")
