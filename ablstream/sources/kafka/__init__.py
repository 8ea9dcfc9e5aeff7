"""Kafka as the queue, and as a place to publish messages of any size."""

from ablstream.sources.kafka.messages import Message, MessageTopic
from ablstream.sources.kafka.position import Shard
from ablstream.sources.kafka.snapshots import SnapshotTopic, read_snapshot
from ablstream.sources.kafka.source import KafkaSource

__all__ = ["KafkaSource", "Message", "MessageTopic", "Shard", "SnapshotTopic", "read_snapshot"]
