import logging

import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from ablstream.config import Settings
from ablstream.errors import SettingsError, SourceError
from ablstream.scale.message_topic import MessageTopic
from ablstream.sources.kafka import clients
from ablstream.sources.kafka.source import KafkaSource
from ablstream.sources.kafka.url import KafkaUrl
from tests.brokers import GUEST, PASSWORD, USER
from tests.processes import wait_until


@pytest.fixture
def sasl(kafka):
    return {
        "kafka_protocol": "SASL_SSL",
        "kafka_username": USER,
        "kafka_password": PASSWORD,
        "kafka_ca_file": kafka.certificate,
    }


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_sasl_over_tls(kafka, sasl, reading, caplog, mechanism):
    with kafka.admin() as admin:
        user = UserScramCredentialUpsertion(USER, ScramMechanism.SCRAM_SHA_512, PASSWORD)
        admin.alter_user_scram_credentials([user])
    caplog.set_level(logging.DEBUG)
    sasl["kafka_sasl_mechanism"] = mechanism
    topic = kafka.topic()
    kafka.produce(topic, ["hello"])
    assert reading(f"kafka://{kafka.sasl_address}/{topic}", **sasl).until(1).texts == ["hello"]
    messages = MessageTopic(f"kafka://{kafka.sasl_address}/{topic}-out", Settings(**sasl))
    messages.send("key", b"content" * 200_000)
    assert messages.follow()["key"].content == b"content" * 200_000
    assert PASSWORD not in caplog.text


def allow(kafka, topic, *operations):
    resource, allowed = ResourcePattern(ResourceType.TOPIC, topic), ACLPermissionType.ALLOW
    acls = [ACL(f"User:{GUEST}", "*", ACLOperation[name], allowed, resource) for name in operations]
    with kafka.admin() as admin:
        assert not admin.create_acls(acls)["failed"]


def test_a_source_needs_only_to_read_its_topic(kafka, sasl, reading, caplog):
    topic = kafka.topic()
    kafka.produce(topic, ["hello"])
    url, sasl["kafka_username"] = f"kafka://{kafka.sasl_address}/{topic}", GUEST
    assert "TopicAuthorizationFailed" in reading(url, **sasl).failure()
    allow(kafka, topic, "READ")
    read = reading(url, **sasl)
    wait_until(lambda: "lag tools will not see us" in caplog.text)
    assert read.until(1).texts == ["hello"]


def test_the_rights_that_a_publisher_needs(kafka, sasl):
    url, sasl["kafka_username"] = f"kafka://{kafka.sasl_address}/guarded", GUEST
    messages = MessageTopic(url, Settings(**sasl))
    for operations in [("READ",), ("CREATE",), ("DESCRIBE_CONFIGS",)]:
        allow(kafka, "guarded", *operations)
        with pytest.raises(SourceError, match="refused"):
            messages.send("key", b"content")
    allow(kafka, "guarded", "WRITE")
    messages.send("key", b"content")
    assert messages.follow()["key"].content == b"content"


def test_mutual_tls(kafka, reading):
    topic = kafka.topic()
    kafka.produce(topic, ["hello"])
    read = reading(
        f"kafka://{kafka.tls_address}/{topic}",
        kafka_protocol="SSL",
        kafka_ca_file=kafka.certificate,
        kafka_cert_file=kafka.certificate,
        kafka_key_file=kafka.key,
    )
    assert read.until(1).texts == ["hello"]


def test_a_wrong_password_is_named_but_not_shown(kafka, sasl, reading, caplog):
    caplog.set_level(logging.DEBUG)
    read = reading(f"kafka://{kafka.sasl_address}/topic", **sasl | {"kafka_password": "hunter2"})
    assert "refused the SASL user or password" in read.failure()
    assert "hunter2" not in read.failure() + read.source.problem + caplog.text


def test_an_untrusted_certificate_is_named(kafka, sasl, reading, monkeypatch):
    monkeypatch.setattr(clients, "_BOOTSTRAP_MS", 1000)
    read = reading(f"kafka://{kafka.sasl_address}/topic", **sasl | {"kafka_ca_file": None})
    wait_until(lambda: "certificate verify failed" in read.source.problem)


@pytest.mark.parametrize(
    "spec",
    [
        "kafka://me:hunter2@127.0.0.1:9092/topic",
        "kafka://me:hunter2/?#@127.0.0.1:9092/topic",
        "kafka://me:hunter2/topic",
        "kafka://127.0.0.1:9092/topic?password=hunter2",
        "kafka://127.0.0.1:9092/topic?hunter2",
        "kafka://127.0.0.1:9092/topic?start=hunter2",
        "kafka://127.0.0.1:9092/topic;password=hunter2",
        "kafka://127.0.0.1:99999/hunter2",
        "kafka://hunter2",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(spec):
    with pytest.raises(SettingsError, match="Kafka address") as refusal:
        KafkaUrl.parse(spec)
    assert "hunter2" not in str(refusal.value)


def test_an_address_may_list_servers_and_leave_out_the_port():
    url = KafkaUrl.parse("kafka://one,[::1]:9093/My.topic_1?start=latest")
    assert (str(url), url.from_latest) == ("kafka://one:9092,[::1]:9093/My.topic_1", True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kafka_password": "hunter2"}, "needs kafka_protocol SASL"),
        ({"kafka_protocol": "SASL_SSL", "kafka_username": "me"}, "needs kafka_username and"),
        ({"kafka_ca_file": __file__}, "need kafka_protocol SSL"),
        ({"kafka_protocol": "SSL", "kafka_ca_file": __file__}, "kafka_ca_file cannot be read"),
        ({"kafka_protocol": "SSL", "kafka_cert_file": __file__}, "kafka_key_file cannot be read"),
        ({"shard": "3/3"}, "K from 0"),
        ({"input_format": "csv"}, "text, json or msgpack"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_once(settings, message):
    with pytest.raises(SettingsError, match=message):
        KafkaSource("kafka://127.0.0.1:9092/topic", Settings(**settings))
