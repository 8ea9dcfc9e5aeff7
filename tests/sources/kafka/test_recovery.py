"""When going on would lose or repeat records, the source stops, and its advice works."""

import threading

import pytest
from kafka import TopicPartition
from kafka.admin import ConfigResource

from ablstream.sources.kafka import clients
from tests.brokers import free_port
from tests.processes import wait_until
from tests.sources.kafka.reading import lines


def expire(kafka, topic, before):
    with kafka.admin() as admin:
        admin.delete_records({TopicPartition(topic, 0): before})


def test_expired_offsets(kafka, reading):
    topic = kafka.topic(2)
    url = kafka.url(topic)
    kafka.produce(topic, lines("read", 3))
    saved = reading(url).until(3).stop().positions
    kafka.produce(topic, ["lost", "lost", "left"])
    kafka.produce(topic, ["elsewhere"], 1)
    expire(kafka, topic, 5)
    refused = reading(url, saved)
    assert "offsets 3 to 4 of partition 0 expired" in refused.failure()
    assert refused.batches == []
    resumed = reading(url + refused.advice(), saved).until(2).stop()
    assert sorted(resumed.texts) == ["elsewhere", "left"]

    kafka.produce(topic, ["lost later"])
    expire(kafka, topic, 7)
    assert "offsets 6 to 6" in reading(url + refused.advice(), resumed.positions).failure()


def test_retention_overtakes_a_daemon_that_is_running(kafka, reading):
    topic = kafka.topic()
    url, sent = kafka.url(topic), lines("long " * 200, 6000)
    read = reading(url).until(0)
    with read.learning:
        kafka.produce(topic, sent)
        with kafka.admin() as admin:
            admin.alter_configs([ConfigResource("TOPIC", topic, {"retention.ms": "1"})])
            wait_until(lambda: int(kafka.log_files(topic)[0].stem) == len(sent))
            admin.alter_configs([ConfigResource("TOPIC", topic, {"retention.ms": "-1"})])
    assert f"to {len(sent) - 1} of partition 0 expired unread" in read.failure()
    assert f"offsets {len(read.texts)} to" in read.failure()
    assert read.texts == sent[: len(read.texts)]
    assert reading(url + read.advice(), read.positions).until(0).texts == []


def test_a_position_that_was_stored_without_epochs(kafka, reading):
    topic = kafka.topic()
    kafka.produce(topic, lines("read", 3))
    saved = reading(kafka.url(topic)).until(3).stop().positions
    assert [position.pop("epochs") for position in saved.values()] == [[[0, 0]]]
    kafka.produce(topic, ["new"])
    assert reading(kafka.url(topic), saved).until(1).texts == ["new"]


def test_an_offset_past_the_end(kafka, reading):
    topic = kafka.topic()
    url = kafka.url(topic)
    kafka.produce(topic, lines("read", 3))
    ((key, position),) = reading(url).until(3).stop().positions.items()
    saved = {key: position | {"offsets": [[0, 9]], "epochs": []}}
    refused = reading(url, saved)
    assert "offset 9 is past the end of partition 0" in refused.failure()
    assert refused.batches == []
    resumed = reading(url + refused.advice(), saved).until(0)
    kafka.produce(topic, ["new"])
    assert resumed.until(1).texts == ["new"]


@pytest.mark.parametrize(("live", "length"), [(True, 10), (False, 10), (True, 2)])
def test_a_topic_that_comes_back_longer_or_shorter(kafka, reading, live, length):
    topic = kafka.topic()
    url = kafka.url(topic)
    kafka.produce(topic, lines("old", 3))
    first = reading(url).until(3)
    if not live:
        first.stop()
    kafka.delete(topic)
    kafka.produce(kafka.topic(name=topic), lines("new", length))
    refused = first if live else reading(url, first.positions)
    assert "deleted and created again" in refused.failure()
    assert refused.texts == (lines("old", 3) if live else [])
    url += refused.advice()
    resumed = reading(url, refused.positions).until(length).stop()
    assert resumed.texts == lines("new", length)
    assert reading(url, resumed.positions).until(0).texts == []


def test_a_topic_of_the_same_name_on_another_cluster(kafka, mock_kafka, reading):
    topic = mock_kafka.topic()
    mock_kafka.produce(topic, ["there"])
    saved = reading(mock_kafka.url(topic)).until(1).stop().positions
    kafka.produce(kafka.topic(name=topic), ["here"])
    url = kafka.url(topic)
    refused = reading(url, saved)
    assert "the state was read from cluster" in refused.failure()
    assert reading(f"{url}{refused.advice()}&start=latest", saved).until(0).stop().texts == []
    assert reading(url, saved, source=(url, mock_kafka.url(topic))).until(1).texts == ["here"]


def test_an_unreadable_batch(kafka, reading):
    topic = kafka.topic()
    url = kafka.url(topic)
    for word in ["before", "damaged", "after"]:
        kafka.produce(topic, lines(word, 5), **{"linger.ms": 5000})
    (segment,) = kafka.log_files(topic)
    with segment.open("r+b") as file:
        file.seek(segment.read_bytes().index(b"damaged"))
        file.write(b"X")
    refused = reading(url)
    assert "offsets 5 to 9 of partition 0 are unreadable (CorruptRecordError)" in refused.failure()
    assert refused.texts == lines("before", 5)
    assert reading(url + refused.advice(), refused.positions).until(5).texts == lines("after", 5)


def test_a_missing_topic_is_waited_for(kafka, reading):
    read = reading(kafka.url("made-later"))
    wait_until(lambda: read.source.problem == "the topic does not exist")
    kafka.produce(kafka.topic(name="made-later"), ["hello"])
    assert read.until(1).texts == ["hello"]
    assert read.source.problem is None


def test_an_unreachable_broker_is_reported_and_leaks_no_thread(reading, monkeypatch):
    monkeypatch.setattr(clients, "_BOOTSTRAP_MS", 500)
    before = set(threading.enumerate())
    read = reading(f"kafka://127.0.0.1:{free_port()}/topic")
    wait_until(lambda: "no answer from the broker" in read.source.problem)
    read.stop()
    wait_until(lambda: set(threading.enumerate()) <= before)
    assert read.error is None
