"""kafka-python's clients, set up safely, and its failures in a user's words."""

import logging
import ssl
import uuid
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport

from ablstream.config import Settings
from ablstream.errors import SettingsError
from ablstream.sources.kafka.unpacking import PartitionRecords
from ablstream.sources.kafka.url import KafkaUrl

TIMEOUT_MS = 10_000
_BOOTSTRAP_MS = 5_000

# Failures that waiting does not cure.
REFUSALS = (
    errors.AuthorizationError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.IllegalSaslStateError,
    errors.UnsupportedVersionError,
)

# The library logs its settings, password included, and a line for every attempt to reconnect.
_library_log = logging.getLogger("kafka")
_library_log.propagate = False
_library_log.setLevel(logging.WARNING)


def _keep_last_words(transport: Any) -> None:
    """The library drops what arrives along with a hang-up, such as the refusal of a password."""
    receive = transport._sock_recv

    def receive_all(self: Any) -> tuple[bytes, Exception | None]:
        data, error = receive(self)
        return data, None if data else error  # the next read meets the hang-up again

    transport._sock_recv = receive_all


_keep_last_words(KafkaTCPTransport)
_keep_last_words(KafkaSSLTransport)


class TopicFacts(NamedTuple):
    id: str | None  # None on brokers older than 2.8
    partitions: list[int]


class Clients:
    """Opens connections to the cluster of one topic."""

    def __init__(self, url: KafkaUrl, settings: Settings) -> None:
        self.url = url
        self._options = {
            "bootstrap_servers": url.servers,
            "api_version": url.api_version,
            "bootstrap_timeout_ms": _BOOTSTRAP_MS,
            "request_timeout_ms": TIMEOUT_MS,
            "reconnect_backoff_max_ms": 1_000,
            **_security(settings),
        }

    def admin(self) -> KafkaAdminClient:
        return self._open(KafkaAdminClient)

    def consumer(self, **options: Any) -> KafkaConsumer:
        defaults = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "fetch_max_bytes": 8 * 2**20,
            "fetch_max_wait_ms": 200,
        }
        consumer = self._open(KafkaConsumer, **(defaults | options))
        consumer._fetcher.PartitionRecords = PartitionRecords
        return consumer

    def producer(self) -> KafkaProducer:
        return self._open(
            KafkaProducer,
            compression_type="zstd",
            enable_idempotence=False,  # a repeated chunk is harmless, and this needs fewer rights
            allow_auto_create_topics=False,
            metrics_enabled=False,
            max_block_ms=TIMEOUT_MS,
            delivery_timeout_ms=6 * TIMEOUT_MS,
        )

    def describe(self, admin: KafkaAdminClient) -> TopicFacts | None:
        """The topic as the broker has it now, or None. A consumer would answer from a cache."""
        (topic,) = admin.describe_topics([self.url.topic])
        failure = errors.for_code(topic["error_code"])
        if failure is errors.UnknownTopicOrPartitionError:
            return None
        if failure is not errors.NoError:
            raise failure()
        partitions = sorted(partition["partition_index"] for partition in topic["partitions"])
        return TopicFacts(topic.get("topic_id"), partitions)

    def explain(self, error: errors.KafkaError) -> str:
        if isinstance(error, errors.SaslAuthenticationFailedError):
            return "the broker refused the SASL user or password"
        if isinstance(error, REFUSALS):
            return f"the broker refused us ({type(error).__name__})"
        if isinstance(error, errors.RetriableError):
            return f"no answer from the broker ({error})"
        return str(error).removeprefix("KafkaError: ")

    def _open(self, kind: type, **options: Any) -> Any:
        """A client that fails to start leaves its thread running, and only logs the cause."""
        networks = []

        def network(**config: Any) -> KafkaNetClient:
            networks.append(KafkaNetClient(**config))
            return networks[-1]

        failures = _ConnectionFailures(f"ablstream-{uuid.uuid4().hex[:8]}")
        _library_log.addHandler(failures)
        try:
            return kind(client_id=failures.client, kafka_client=network, **self._options, **options)
        except errors.KafkaError as error:
            cause = failures.cause or error
            for opened in networks:
                opened.close()
            raise cause from None
        finally:
            _library_log.removeHandler(failures)


class _ConnectionFailures(logging.Handler):
    """Keeps the last failure to connect that one client's thread logs."""

    def __init__(self, client: str) -> None:
        super().__init__()
        self.client = client
        self.cause: errors.KafkaError | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if self.client in str(record.threadName) and "Bootstrap connection" in str(record.msg):
            for cause in record.args or ():
                if isinstance(cause, errors.KafkaError):
                    self.cause = cause
                if isinstance(cause, REFUSALS):
                    raise cause  # ends the library's attempts, which would all fail alike


def _security(settings: Settings) -> dict[str, Any]:
    protocol = settings.kafka_protocol
    options: dict[str, Any] = {"security_protocol": protocol}
    credentials = settings.kafka_username, settings.kafka_password
    if protocol.startswith("SASL"):
        if not all(credentials):
            raise SettingsError(f"{protocol} needs kafka_username and kafka_password.")
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"], options["sasl_plain_password"] = credentials
    elif any(credentials):
        raise SettingsError("A Kafka user needs kafka_protocol SASL_SSL or SASL_PLAINTEXT.")
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(settings)
    elif settings.kafka_ca_file or settings.kafka_cert_file or settings.kafka_key_file:
        raise SettingsError("Kafka certificates need kafka_protocol SSL or SASL_SSL.")
    return options


def _tls_context(settings: Settings) -> ssl.SSLContext:
    setting = "kafka_ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            setting = "kafka_cert_file with kafka_key_file"
            # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password="")
    except OSError as error:
        raise SettingsError(f"{setting} cannot be read as unencrypted PEM: {error}") from None
    return context
