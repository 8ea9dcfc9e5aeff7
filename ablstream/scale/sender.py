"""A shard: it reads its share of a topic, and sends evidence where others publish snapshots."""

import logging
from dataclasses import replace

from ablstream.engine.engine import Engine
from ablstream.errors import SettingsError, SourceError
from ablstream.scale.message_topic import MessageTopic
from ablstream.scale.shard_message import ShardMessage, progress_of
from ablstream.sources.kafka.position import Shard
from ablstream.sources.source import Link
from ablstream.trees.evidence_format import pack_evidence

log = logging.getLogger(__name__)


class Sender:
    """Evidence is cumulative, so a message that is lost, late or repeated does no harm."""

    def __init__(self, engine: Engine) -> None:
        settings = engine.settings
        if not settings.evidence_topic:
            raise SettingsError("--shard needs --evidence-topic, to send what it gathers.")
        if not settings.source or not all("://" in spec for spec in settings.source):
            raise SettingsError(
                "--shard shares out Kafka partitions: every source must be a topic."
            )
        if settings.publish_to:
            raise SettingsError(
                "A shard has no snapshots. Give --publish-to to the merging daemon."
            )
        number, total = Shard.parse(settings.shard)
        self._engine = engine
        self._topic = MessageTopic(settings.evidence_topic, settings)
        self._report = ShardMessage(number, total, settings.snapshot_every, engine.tokenizer)
        self._sent: int | None = None
        self.link = Link(self._topic.name)

    def send(self) -> None:
        try:
            self._topic.send(self._report.key, self._report.to_bytes())
            if progress_of(self._engine.store.totals) != self._sent:
                self._send_evidence()
        except SourceError as error:
            self.link.problem = str(error)
            raise
        self.link.problem = None

    def _send_evidence(self) -> None:
        evidence, counters = self._engine.share()
        message = replace(self._report, counters=counters, evidence=pack_evidence(evidence))
        if self._topic.send(message.key, message.to_bytes(), progress_of(counters)):
            log.info("Sent the evidence of %s sentences.", f"{counters.retained:,}")
        else:
            log.warning("The topic has later evidence of this shard. It stays until we pass it.")
        self._sent = progress_of(counters)
