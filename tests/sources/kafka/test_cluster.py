"""Failures that take brokers of their own, or a long wait."""

import time

import pytest

from ablstream.sources.kafka import clients
from tests.processes import wait_until
from tests.sources.kafka.reading import lines

pytestmark = pytest.mark.soak


def leader_and_replicas(broker, topic):
    with broker.admin() as admin:
        (partition,) = admin.describe_topics([topic])[0]["partitions"]
    return partition["leader_id"], set(partition["isr_nodes"])


def test_a_clean_election_loses_nothing_and_an_unclean_one_stops_intake(new_broker, reading):
    controller = new_broker()
    nodes = [new_broker(join=controller) for _ in range(2)]
    ids = [int(node.address.rpartition(":")[2]) for node in nodes]
    url, configs = controller.url("said"), {"unclean.leader.election.enable": "true"}
    with controller.admin() as admin:
        admin.create_topics({"said": {"assignments": {0: ids}, "configs": configs}})
        admin.wait_for_topics(["said"], timeout_ms=60_000)
    controller.produce("said", lines("kept", 50))
    live = reading(url).until(50)

    nodes[0].stop()
    wait_until(lambda: leader_and_replicas(controller, "said") == (ids[1], {ids[1]}))
    controller.produce("said", lines("dropped", 100))
    assert live.until(150).texts == lines("kept", 50) + lines("dropped", 100)
    saved = dict(live.positions)

    nodes[1].stop()
    nodes[0].start()
    wait_until(lambda: leader_and_replicas(controller, "said")[0] == ids[0])
    controller.produce("said", lines("new", 150))
    assert "unclean leader election dropped offsets 50 to 149" in live.failure()
    assert len(live.texts) == 150
    assert reading(url, saved).advice() == live.advice()
    resumed = reading(url + live.advice(), saved).until(150).stop()
    assert resumed.texts == lines("new", 150)
    assert reading(url, resumed.positions).until(0).texts == []


def test_a_cluster_that_is_empty_at_first_and_again_later(new_broker, reading):
    broker = new_broker()
    read = reading(broker.url("said"))
    wait_until(lambda: read.source.problem == "the topic does not exist")
    broker.produce(broker.topic(name="said"), ["before"])
    read.until(1)
    broker.stop()
    broker.wipe()
    broker.start()
    wait_until(lambda: read.source.problem == "the topic does not exist")
    broker.produce(broker.topic(name="said"), ["after", "more"])
    assert "the state was read from cluster" in read.failure()
    resumed = reading(broker.url("said") + read.advice(), read.positions).until(2)
    assert read.texts + resumed.texts == ["before", "after", "more"]


def test_learning_that_stalls_past_every_timeout(new_broker, reading):
    broker = new_broker(settings="connections.max.idle.ms=5000\n")
    topic, sent = broker.topic(), lines("long " * 200, 5000)
    read = reading(broker.url(topic)).until(0)
    with read.learning:
        broker.produce(topic, sent)
        time.sleep(3 * clients.TIMEOUT_MS / 1000)
    assert read.until(5000).texts == sent
