"""Every setting, once. Each is also a flag, a TOML key and an ABLSTREAM_* variable."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

from ablstream.errors import SettingsError

TokenizerName = Literal["unicode", "whitespace"]
InputFormat = Literal["auto", "text", "json", "csv", "tsv", "subtitles", "rasa", "msgpack"]
KafkaProtocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]

READING = ("input_format", "text_field", "speaker_field", "where", "line_pattern", "encoding")
NO_CREDENTIALS = (
    "A Kafka address cannot hold credentials. "
    "Give a user and password as ABLSTREAM_KAFKA_USERNAME and ABLSTREAM_KAFKA_PASSWORD."
)


def names_kafka(spec: str) -> bool:
    """Also when it is mistyped: it may hold a password, so it must not be shown as a path."""
    return bool(re.match(r"(?i)kafka[\w+-]*:/", spec))


def _setting(default: Any, help: str, *, least: float | None = None, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"help": help, "least": least})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What an engine or a daemon is told. None means "as the state has it", or "off"."""

    state: Path | str | None = _setting(None, "The folder that holds sentences and snapshots.")
    tokenizer: TokenizerName | None = _setting(
        None, "How text is split into words. Fixed by a new state; unicode if not given."
    )
    mask: bool | None = _setting(
        None, "Mask e-mail addresses, URLs and long numbers. Fixed by a new state; on if not given."
    )
    seed: int = _setting(0, "Seed of the learner's random choices.", least=0)
    memory_mb: int = _setting(
        3072, "Memory budget in MiB. Past it the oldest sentences are forgotten.", least=512
    )
    encoder: str | None = _setting(
        None, "A sentence encoder's hub name or folder. It helps to find intents, while learning."
    )
    gate: Path | None = _setting(
        None, "Labelled utterances. A snapshot that does clearly worse on them is not served."
    )
    keep_snapshots: int = _setting(10, "How many snapshots are kept.", least=1)

    source: tuple[str, ...] = _setting(
        (), "A file to follow, - for stdin, or kafka://HOST:PORT/TOPIC. May be repeated."
    )
    input_format: InputFormat = _setting(
        "auto", "How records are written. auto goes by the name and the content."
    )
    text_field: str | None = _setting(
        None, "The field or column that holds the utterance. A number picks a column."
    )
    speaker_field: str | None = _setting(
        None, "The field or column that tells who spoke. On Kafka, key names the record's key."
    )
    where: tuple[str, ...] = _setting(
        (), "Read only records with FIELD=VALUE, or FIELD!=VALUE. May be repeated."
    )
    line_pattern: str | None = _setting(
        None, "A regular expression for lines, with a group named text, and perhaps speaker."
    )
    encoding: str = _setting("utf-8", "The encoding of input files.")

    listen: str = _setting("127.0.0.1:8642", "HOST:PORT for HTTP.")
    wyoming: str | None = _setting(None, "HOST:PORT for Home Assistant. It takes no token.")
    learn_parsed: bool = _setting(False, "Also learn from what is sent to be parsed.")
    snapshot_every: float = _setting(30.0, "Seconds between snapshots.", least=0.01)
    read_token: str | None = _setting(None, "Bearer token for reading.", secret=True)
    feed_token: str | None = _setting(None, "Bearer token for posting sentences.", secret=True)
    edit_token: str | None = _setting(None, "Bearer token for edits.", secret=True)

    publish_to: str | None = _setting(None, "Also send snapshots to kafka://HOST:PORT/TOPIC.")
    kafka_group: str = _setting("ablstream", "The group under which Kafka's tools show our lag.")
    kafka_protocol: KafkaProtocol = _setting("PLAINTEXT", "Kafka's security protocol.")
    kafka_sasl_mechanism: SaslMechanism = _setting("PLAIN", "The SASL mechanism.")
    kafka_username: str | None = _setting(None, "The SASL user.")
    kafka_password: str | None = _setting(None, "The SASL password.", secret=True)
    kafka_ca_file: Path | None = _setting(None, "PEM certificates that the brokers must chain to.")
    kafka_cert_file: Path | None = _setting(None, "Our PEM certificate, for mutual TLS.")
    kafka_key_file: Path | None = _setting(None, "The key of that certificate.")

    shard: str | None = _setting(None, "K/N: read share K (from 0) of N of a topic's partitions.")
    evidence_topic: str | None = _setting(
        None, "kafka://HOST:PORT/TOPIC that shards write to; without --shard, learn from it."
    )

    def __post_init__(self) -> None:
        if isinstance(self.where, str):
            object.__setattr__(self, "where", (self.where,))
        for setting in fields(self):
            value, least = getattr(self, setting.name), setting.metadata["least"]
            if least is not None and not value >= least:
                raise SettingsError(f"{setting.name} must be at least {least}, not {value}.")
        if self.tokenizer not in (None, *get_args(TokenizerName)):
            raise SettingsError(f"tokenizer must be unicode or whitespace, not {self.tokenizer!r}.")
        if self.input_format not in get_args(InputFormat):
            raise SettingsError(f"input_format is one of {', '.join(get_args(InputFormat))}.")
        if not all(re.match("[^=!][^=]*=", condition) for condition in self.where):
            raise SettingsError("--where takes FIELD=VALUE or FIELD!=VALUE.")
        for spec in filter(None, (*self.source, self.publish_to, self.evidence_topic)):
            if names_kafka(spec) and "@" in spec:  # at once, as `ps` shows it while we run
                raise SettingsError(NO_CREDENTIALS)
        if self.line_pattern:
            _check_pattern(self.line_pattern)
        try:
            "a".encode(self.encoding)  # also refuses codecs that are not for text, such as base64
        except (LookupError, ValueError):
            raise SettingsError(f"--encoding {self.encoding} is unknown; try cp1252.") from None


def _check_pattern(pattern: str) -> None:
    import regex

    try:
        groups = regex.compile(pattern).groupindex
    except (regex.error, RecursionError, OverflowError) as error:
        raise SettingsError(f"--line-pattern is no regular expression: {error}.") from None
    if "text" not in groups:
        raise SettingsError("--line-pattern needs a group named text, as in 'User: (?P<text>.*)'.")
