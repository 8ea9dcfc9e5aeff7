"""Brokers for tests, each started once and shared by all of them.

Import the fixtures into a conftest.py:

- `kafka` is Apache Kafka. Without Java or its jars the test is skipped, or fails if CI=true.
- `any_kafka` is the same, or else librdkafka's mock, which is good for the plain path only.
"""

import atexit
import functools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import confluent_kafka
import pytest
from kafka import KafkaAdminClient

from tests.processes import wait_until

SCRIPT = Path(__file__).parents[1] / "bin" / "kafka"
USER, PASSWORD = "learner", "correct-horse-battery"
GUEST = "guest"  # has the same password, and only the rights that ACLs give it

_MOCK = """
import sys, confluent_kafka
cluster = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
print(cluster.list_topics().brokers[1].port, flush=True)
sys.stdin.read()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Broker:
    """Topics are filled through librdkafka, a client other than the one under test."""

    address: str

    def url(self, topic):
        return f"kafka://{self.address}/{topic}"

    def producer(self, **options):
        defaults = {"bootstrap.servers": self.address, "enable.idempotence": True, "log_level": 0}
        return confluent_kafka.Producer(defaults | options)

    def produce(self, topic, values, partition=0, keys=None, **options):
        producer, failures = self.producer(**options), set()
        for number, value in enumerate(values):
            key = keys[number] if keys else None
            producer.produce(topic, value, key, partition, lambda error, _: failures.add(error))
            if number % 50_000 == 49_999:
                producer.flush()
        assert producer.flush(90) == 0
        assert failures <= {None}


class MockBroker(Broker):
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([sys.executable, "-c", _MOCK], **pipes)
        self.address = f"127.0.0.1:{int(self._process.stdout.readline())}"

    def url(self, topic):
        return super().url(topic) + "?api_version=2.3"

    def topic(self, partitions=1):
        """The mock gives every topic four partitions."""
        name = f"t-{uuid.uuid4().hex[:8]}"
        self.producer().list_topics(name)
        return name

    def close(self):
        self._process.communicate()


class RealBroker(Broker):
    """With `secure`, it also has a SASL-over-TLS listener and one for mutual TLS.

    With `join`, it is a further broker in the cluster of that one.
    """

    def __init__(self, secure=False, join=None, settings=""):
        self.folder = Path(tempfile.mkdtemp(prefix="ablstream-kafka-"))
        self._environment = os.environ | {"KAFKA_DIR": str(self.folder), "KAFKA_PORT": ""}
        self._environment["KAFKA_JOIN"] = str(join.folder) if join else ""
        settings += "log.cleaner.backoff.ms=200\nauto.create.topics.enable=false\n"
        settings += "log.retention.check.interval.ms=200\nlog.initial.task.delay.ms=0\n"
        (self.folder / "extra.properties").write_text(settings + (self._secure() if secure else ""))
        self.start()

    def start(self):
        self.address = self._run("start").splitlines()[-1]

    def stop(self):
        self._run("stop")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def wipe(self):
        shutil.rmtree(self.folder / "data")

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address)

    def topic(self, partitions=1, name=None, **configs):
        name = name or f"t-{uuid.uuid4().hex[:8]}"
        with self.admin() as admin:
            admin.create_topics({name: {"num_partitions": partitions, "configs": configs}})
            admin.wait_for_topics([name], timeout_ms=60_000)
        return name

    def delete(self, topic):
        with self.admin() as admin:
            admin.delete_topics([topic])
            wait_until(lambda: topic not in admin.list_topics())

    def log_files(self, topic, partition=0):
        return sorted((self.folder / "data" / f"{topic}-{partition}").glob("*.log"))

    def _run(self, verb):
        return subprocess.check_output([SCRIPT, verb], env=self._environment, text=True)

    def _secure(self):
        self.certificate, self.key = self.folder / "certificate.pem", self.folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker"
        names = ["-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-keyout", self.key, "-out", self.certificate]
        subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)
        keystore = self.folder / "keystore.pem"
        keystore.write_text(self.key.read_text() + self.certificate.read_text())
        self.sasl_address, self.tls_address = (f"127.0.0.1:{free_port()}" for _ in range(2))
        listeners = f"SASL_SSL://{self.sasl_address},SSL://{self.tls_address}"
        self._environment["KAFKA_LISTENERS"] = listeners
        login, sasl = "org.apache.kafka.common.security", "listener.name.sasl_ssl"
        users = f'user_{USER}="{PASSWORD}" user_{GUEST}="{PASSWORD}"'
        return f"""
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:CN=broker;User:{USER}
ssl.keystore.type=PEM
ssl.keystore.location={keystore}
ssl.truststore.type=PEM
ssl.truststore.location={self.certificate}
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
{sasl}.plain.sasl.jaas.config={login}.plain.PlainLoginModule required {users};
{sasl}.scram-sha-512.sasl.jaas.config={login}.scram.ScramLoginModule required;
"""


@functools.cache
def _why_no_kafka():
    fetched = subprocess.run([SCRIPT, "fetch"], capture_output=True, text=True)
    return fetched.stderr.strip().splitlines()[-1] if fetched.returncode else None


@functools.cache
def _shared(kind, *arguments):
    broker = kind(*arguments)
    atexit.register(broker.close)
    return broker


def _require_kafka():
    if reason := _why_no_kafka():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs Apache Kafka ({reason})")


@pytest.fixture
def kafka():
    _require_kafka()
    return _shared(RealBroker, True)


@pytest.fixture
def new_broker():
    """Starts brokers that are the test's own."""
    _require_kafka()
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(RealBroker(**options)))


@pytest.fixture
def mock_kafka():
    return _shared(MockBroker)


@pytest.fixture
def any_kafka(request):
    use_mock = _why_no_kafka() and os.environ.get("CI") != "true"
    return _shared(MockBroker) if use_mock else request.getfixturevalue("kafka")
