"""Snapshots on a compacted topic."""

from ablstream.config import Settings
from ablstream.errors import NoSnapshotError
from ablstream.sources.kafka.messages import MessageTopic

_KEY = "snapshot"


class SnapshotTopic:
    """Where a daemon publishes. Readers get the last one sent, even if it is an earlier version."""

    def __init__(self, spec: str, settings: Settings) -> None:
        self._topic = MessageTopic(spec, settings)
        self.name = self._topic.name

    def publish(self, snapshot: bytes) -> None:
        self._topic.send(_KEY, snapshot)


def read_snapshot(spec: str, settings: Settings) -> bytes:
    topic = MessageTopic(spec, settings)
    snapshot = topic.newest().get(_KEY)
    if snapshot is None:
        raise NoSnapshotError(f"No snapshot has been published to {topic.name}.")
    return snapshot
