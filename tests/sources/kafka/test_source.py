"""Records of every kind are read once each."""

import json
import time
from contextlib import suppress

import msgpack
import pytest
from kafka import TopicPartition
from kafka.record import MemoryRecords

from ablstream.limits import BATCH_BYTES
from tests.processes import wait_until
from tests.sources.kafka.reading import lines


@pytest.mark.parametrize("fixture", ["kafka", "mock_kafka"])
def test_a_restart_from_any_batch_reads_exactly_the_rest(fixture, request, reading):
    broker = request.getfixturevalue(fixture)
    topic, sent = broker.topic(3), []
    for partition in range(3):
        values = lines(f"{'long ' * 20}{partition}", 1500)
        broker.produce(topic, values, partition)
        sent += values
    first = reading(broker.url(topic)).until(len(sent)).stop()
    assert sorted(first.texts) == sorted(sent)
    assert max(sum(map(len, batch.texts)) for batch in first.batches) <= BATCH_BYTES
    before = []
    for batch in first.batches:
        before += batch.texts
        rest = reading(broker.url(topic), batch.positions).until(len(sent) - len(before)).stop()
        assert sorted(before + rest.texts) == sorted(sent)


@pytest.mark.parametrize(("number", "codec"), list(enumerate(["gzip", "snappy", "lz4", "zstd"], 1)))
def test_every_codec(kafka, reading, number, codec):
    topic, sent = kafka.topic(), lines("fly to rome", 500)
    kafka.produce(topic, sent, **{"compression.type": codec, "linger.ms": 500})
    stored = MemoryRecords(kafka.log_files(topic)[0].read_bytes())
    assert stored.next_batch().compression_type == number
    assert reading(kafka.url(topic)).until(500).texts == sent


def test_null_and_empty_values_are_blank_and_lag_reaches_zero(any_kafka, reading):
    topic = any_kafka.topic()
    any_kafka.produce(topic, [None, "hello", b"", "again", None])
    read = reading(any_kafka.url(topic)).until(5)
    assert (read.texts, read.rejections) == (["", "hello", "", "again", ""], [])


@pytest.mark.parametrize(
    ("input_format", "encode", "bad", "reason"),
    [
        ("text", str.encode, b"caf\xe9", "invalid_utf8"),
        ("text", str.encode, b"x" * 900_000, "too_large"),
        ("json", lambda text: json.dumps({"said": text}), b'{"other": 1}', "missing_field"),
        ("msgpack", lambda text: msgpack.packb({"said": text}), b"\x81\xa4said\xa9ab", "malformed"),
    ],
    ids=["bad UTF-8", "huge", "no field", "cut off"],
)
def test_a_bad_record_is_rejected_once(any_kafka, reading, input_format, encode, bad, reason):
    topic = any_kafka.topic()
    settings = {"input_format": input_format, "text_field": "said"}
    any_kafka.produce(topic, [encode("before"), bad])
    first = reading(any_kafka.url(topic), **settings).until(2).stop()
    assert first.texts == ["before", ""]
    assert [rejection.reason for rejection in first.rejections] == [reason]
    assert "partition 0, offset 1" in first.rejections[0].detail
    any_kafka.produce(topic, [encode("after")])
    second = reading(any_kafka.url(topic), first.positions, **settings).until(1)
    assert (second.texts, second.rejections) == (["after"], [])


def test_aborted_transactions_are_not_read_and_markers_leave_no_lag(kafka, reading):
    topic = kafka.topic()
    producer = kafka.producer(**{"transactional.id": topic})
    producer.init_transactions(60)
    for text in ["aborted", "kept", "aborted", "kept", "aborted"]:
        producer.begin_transaction()
        producer.produce(topic, text)
        producer.flush()
        (producer.commit_transaction if text == "kept" else producer.abort_transaction)(60)
    read = reading(kafka.url(topic)).until(2)
    wait_until(lambda: [each["offsets"] for each in read.positions.values()] == [[[0, 10]]])
    assert read.until(2).texts == ["kept", "kept"]


def test_holes_left_by_compaction_are_neither_a_stall_nor_a_loss(kafka, reading):
    compacted = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    topic = kafka.topic(**compacted)
    kafka.produce(topic, ["first"], keys=["a"])
    first = reading(kafka.url(topic)).until(1).stop()
    kafka.produce(topic, lines("overwritten", 50), keys=["a"] * 50)
    kafka.produce(topic, ["newest"], keys=["a"])
    kafka.produce(topic, ["last"], keys=["b"])
    wait_until(lambda: reading(kafka.url(topic)).until(2).stop().texts == ["newest", "last"])
    assert reading(kafka.url(topic), first.positions).until(2).texts == ["newest", "last"]


def test_an_empty_control_batch_left_by_compaction(kafka, reading):
    eager = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
    topic = kafka.topic(**eager, **{"cleanup.policy": "compact"})
    for is_first in (True, False):  # the second start aborts what the first left open
        producer = kafka.producer(**{"transactional.id": topic})
        producer.init_transactions(60)
        if is_first:
            producer.begin_transaction()
            producer.produce(topic, "aborted", "key")
            producer.flush()
    sent, plain = [], kafka.producer()

    def has_one():
        sent.append(f"kept {len(sent)}")
        plain.produce(topic, sent[-1], sent[-1])
        plain.flush()
        time.sleep(0.3)  # a segment for each record would keep the cleaner busy
        with suppress(FileNotFoundError):
            stored = MemoryRecords(b"".join(path.read_bytes() for path in kafka.log_files(topic)))
            batches = iter(stored.next_batch, None)
            return any(batch.is_control_batch and not batch.records_count for batch in batches)

    wait_until(has_one)
    assert reading(kafka.url(topic)).until(len(sent)).texts == sent


def test_added_partitions_are_read_from_their_start(kafka, reading):
    topic = kafka.topic()
    url = kafka.url(topic) + "?start=latest"
    kafka.produce(topic, ["too early"])
    live = reading(url).until(0)
    with kafka.admin() as admin:
        admin.create_partitions({topic: 2})
        admin.wait_for_topics([topic])
        kafka.produce(topic, ["added live"], 1)
        assert live.until(1).stop().texts == ["added live"]
        admin.create_partitions({topic: 3})
        admin.wait_for_topics([topic])
    kafka.produce(topic, ["added while stopped"], 2)
    assert reading(url, live.positions).until(1).texts == ["added while stopped"]


def test_lag_tools_see_our_offsets_and_cannot_move_them(kafka, reading):
    topic = kafka.topic()
    kafka.produce(topic, lines("hello", 7))
    read = reading(kafka.url(topic), kafka_group=topic).until(7)
    with kafka.admin() as admin:
        where = TopicPartition(topic, 0)
        wait_until(lambda: "__consumer_offsets" in admin.list_topics())
        admin.wait_for_topics(["__consumer_offsets"], timeout_ms=60_000)

        def committed():
            offsets = admin.list_group_offsets(topic)[topic]
            return offsets[where].offset if offsets else None

        wait_until(lambda: committed() == 7)
    read.stop()
    assert reading(kafka.url(topic), kafka_group=topic).until(7).texts == read.texts


def test_shards_divide_the_partitions_and_refuse_a_change(any_kafka, reading):
    topic = any_kafka.topic(4)
    url = any_kafka.url(topic)
    for partition in range(4):
        any_kafka.produce(topic, [str(partition)], partition)
    for shard, expected in {"4/5": [], "1/3": ["1"], "0/3": ["0", "3"]}.items():
        read = reading(url, shard=shard).until(len(expected)).stop()
        assert sorted(read.texts) == expected
    for other in ["0/2", "1/3", None]:
        refused = reading(url, read.positions, shard=other)
        assert "as shard 0/3" in refused.failure()
        assert refused.batches == []


def test_a_topic_is_known_by_its_cluster_and_not_by_its_address(kafka, reading):
    topic = kafka.topic()
    alias = f"kafka://{kafka.address},{kafka.address}/{topic}"
    kafka.produce(topic, ["once"])
    first = reading(kafka.url(topic)).until(1)
    assert "given twice" in reading(alias).failure()
    assert reading(alias, first.stop().positions).until(0).texts == []
