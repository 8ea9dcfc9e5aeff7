import random
import signal
import subprocess
import sys
import uuid

import pytest
from kafka import KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource

from ablstream.config import Settings
from ablstream.errors import NoSnapshotError, SourceError
from ablstream.scale import message_topic
from ablstream.scale.chunks import ChunkName, Version, newest_whole
from ablstream.scale.message_topic import SNAPSHOT, MessageTopic, read_snapshot
from tests.processes import wait_until

MEGABYTE = 2**20

# Publishes 5 MB, but is killed once the broker has the given number of its records.
_KILLED_SENDER = """
import os, random, signal, sys
from kafka import KafkaProducer
from ablstream.config import Settings
from ablstream.scale.message_topic import SNAPSHOT, MessageTopic

url, seed, left = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
send = KafkaProducer.send

def send_then_die(*arguments, **options):
    global left
    future = send(*arguments, **options)
    future.get()
    if not (left := left - 1):
        os.kill(os.getpid(), signal.SIGKILL)
    return future

KafkaProducer.send = send_then_die
MessageTopic(url, Settings()).send(SNAPSHOT, random.Random(seed).randbytes(5 * 2**20))
"""


def noise(seed, size=5 * MEGABYTE):
    return random.Random(seed).randbytes(size)


def newest(topic):
    return {key: message.content for key, message in topic.follow().items()}


def records_of(kafka, topic):
    where, records = TopicPartition(topic, 0), []
    with KafkaConsumer(bootstrap_servers=kafka.address, auto_offset_reset="earliest") as consumer:
        consumer.assign([where])
        end = consumer.end_offsets([where])[where]
        while consumer.position(where) < end:
            records += consumer.poll(200).get(where, [])
    return records


def live_bytes(kafka, topic):
    """What full compaction would leave."""
    values = {record.key: record.value for record in records_of(kafka, topic)}
    return sum(len(value or b"") for value in values.values())


@pytest.fixture
def topic():
    return f"messages-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def connect(kafka, topic):
    return lambda: MessageTopic(kafka.url(topic), Settings())


def test_a_follower_gets_each_newer_message_once(connect):
    sender, follower = connect(), connect()
    assert follower.follow() == {}
    sender.send("a/1", noise(1))
    sender.send("empty", b"")
    assert follower.follow().keys() == {"a/1", "empty"}
    assert follower.follow() == {}
    sender.send("a/1", b"short")
    assert {key: new.content for key, new in follower.follow().items()} == {"a/1": b"short"}
    assert newest(connect()) == {"a/1": b"short", "empty": b""}


def test_late_repeated_and_foreign_records_change_nothing(kafka, topic, connect):
    sender, follower = connect(), connect()
    sender.send("key", b"old", rank=1)
    sender.send("key", b"new", rank=2)
    assert follower.follow()["key"].content == b"new"
    for record in reversed(records_of(kafka, topic)):
        if record.value:
            kafka.produce(topic, [record.value], keys=[record.key])
    kafka.produce(topic, ["stray"], keys=[b"\xff"])
    assert not connect().send("key", b"late", rank=1)
    assert follower.follow() == {}
    assert newest(connect()) == {"key": b"new"}


def test_a_kill_while_sending_leaves_the_old_snapshot_or_the_new(kafka, topic):
    url = kafka.url(topic)
    with pytest.raises(NoSnapshotError):
        read_snapshot(url, Settings())
    MessageTopic(url, Settings()).send(SNAPSHOT, noise(0))
    # Ten chunks a message. A sender first writes a tombstone for each chunk left by the last kill.
    for seed, records, whole in [(1, 9, 0), (2, 4, 0), (3, 5 + 10, 3), (4, 10 + 10 + 3, 4)]:
        sender = subprocess.run(
            [sys.executable, "-c", _KILLED_SENDER, url, f"{seed}", f"{records}"]
        )
        assert sender.returncode == -signal.SIGKILL
        assert read_snapshot(url, Settings()) == noise(whole)
    MessageTopic(url, Settings()).send(SNAPSHOT, b"last")
    assert live_bytes(kafka, topic) == len(b"last")


def test_compaction_keeps_the_topic_small_and_the_newest_whole(kafka, topic, connect):
    sender = connect()
    sender.send("quiet", noise(0, MEGABYTE))
    with kafka.admin() as admin:
        admin.alter_configs([ConfigResource("TOPIC", topic, {"segment.bytes": str(MEGABYTE)})])
    for seed in range(1, 9):
        sender.send("busy", noise(seed, 2 * MEGABYTE))
        assert newest(connect()) == {
            "quiet": noise(0, MEGABYTE),
            "busy": noise(seed, 2 * MEGABYTE),
        }
    kept = lambda: sum(len(record.value or b"") for record in records_of(kafka, topic))  # noqa: E731
    wait_until(lambda: kept() <= 7 * MEGABYTE)
    assert newest(connect()) == {"quiet": noise(0, MEGABYTE), "busy": noise(8, 2 * MEGABYTE)}


def test_chunks_fit_the_topics_own_limit(kafka, topic, connect):
    kafka.topic(3, topic, **{"cleanup.policy": "compact", "max.message.bytes": "20000"})
    connect().send("key", noise(0, 300_000))
    assert newest(connect()) == {"key": noise(0, 300_000)}


def test_a_topic_that_is_not_compacted_is_not_written_to(kafka, topic, connect):
    kafka.topic(name=topic)
    with pytest.raises(SourceError, match=r"cleanup\.policy=compact"):
        connect().send("key", b"content")
    assert records_of(kafka, topic) == []


def test_a_cluster_that_refuses_our_settings_still_gets_its_topic(connect, monkeypatch):
    monkeypatch.setitem(message_topic._QUICK_COMPACTION, "segment.bytes", "1")
    connect().send("key", b"content")
    assert newest(connect()) == {"key": b"content"}


def test_a_deleted_topic_is_made_and_followed_again(kafka, topic, connect):
    sender, follower = connect(), connect()
    sender.send("gone", noise(0))
    assert newest(follower).keys() == {"gone"}
    kafka.delete(topic)
    sender.send("key", b"again")
    assert newest(follower) == {"key": b"again"}


@pytest.mark.parametrize("seed", range(20))
def test_chunks_in_any_order_give_the_newest_whole_message(seed):
    chance = random.Random(seed)
    versions = [Version(chance.randrange(2), time, chance.randint(1, 4)) for time in range(6)]
    names = [ChunkName("key", each, number) for each in versions for number in range(each.chunks)]
    seen = set()
    for name in chance.choices(names, k=40):
        seen.add(ChunkName.parse(name.to_bytes()))
        whole = [each for each in versions if seen >= {n for n in names if n.version == each}]
        assert newest_whole(seen) == ({"key": max(whole)} if whole else {})
