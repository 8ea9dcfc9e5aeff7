"""Keep a Kafka topic up to date with the snapshot that is served as the latest."""

import logging
from threading import Event

from ablstream.engine.engine import Engine
from ablstream.errors import NoSnapshotError, SourceError
from ablstream.scale.message_topic import SNAPSHOT, MessageTopic
from ablstream.sources.source import Link

log = logging.getLogger(__name__)

_LOOK_SECONDS, _RETRY_SECONDS = 0.2, 3.0


class Mirror:
    """While the broker is away, `link.problem` says so and snapshots are still served."""

    def __init__(self, engine: Engine, spec: str) -> None:
        self._snapshots = engine.snapshots
        self._topic = MessageTopic(spec, engine.settings)
        self.link = Link(self._topic.name)

    def run(self, stop: Event) -> None:
        sent = None
        while not stop.wait(_RETRY_SECONDS if self.link.problem else _LOOK_SECONDS):
            if (latest := self._snapshots.latest) and latest != sent:
                try:
                    self._topic.send(SNAPSHOT, self._snapshots.read(latest.version))
                except NoSnapshotError:
                    continue  # pruned just now, so there is a newer one
                except SourceError as error:
                    if not self.link.problem:
                        log.error("Cannot send snapshot %d: %s", latest.version, error)
                    self.link.problem = str(error)
                else:
                    sent, self.link.problem = latest, None
