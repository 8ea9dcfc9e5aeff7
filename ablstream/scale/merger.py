"""The daemon that learns from the newest evidence of each shard."""

import time
from threading import Event

from ablstream.engine.engine import Engine
from ablstream.errors import SourceError
from ablstream.scale.message_topic import MessageTopic
from ablstream.scale.shard_message import ShardMessage, progress_of, read_message
from ablstream.sources.source import Link

_LOOK_SECONDS = 1.0
_MISSED_REPORTS, _GRACE_SECONDS = 3, 15.0
_TOTAL = "shards"  # the key in the positions


class Merger:
    """Adds a link to `watched` for each shard, whose problem is set while the shard is silent."""

    def __init__(self, engine: Engine, spec: str, watched: list[Link]) -> None:
        self._engine, self._watched = engine, watched
        self._topic = MessageTopic(spec, engine.settings)
        self._shards: list[Link] = []
        self._due: dict[int, float] = {}
        self.link = Link(self._topic.name, "connecting")

    def run(self, stop: Event) -> None:
        while not stop.is_set():
            try:
                news = self._topic.follow()
            except SourceError as error:
                news, self.link.problem = {}, str(error)
            else:
                self.link.problem = None
            messages = [(read_message(m.content, self.link.name), m.sent) for m in news.values()]
            self._check([message for message, _ in messages])
            for message, sent in messages:
                self.take(message, sent)
            for number, shard in enumerate(self._shards):
                silent = time.time() > self._due.get(number, 0)
                shard.problem = "silent; any earlier evidence still counts" if silent else None
            stop.wait(_LOOK_SECONDS)

    def take(self, message: ShardMessage, sent: float) -> None:
        due = sent + _MISSED_REPORTS * message.every + _GRACE_SECONDS
        self._due[message.number] = max(due, self._due.get(message.number, 0))
        for number in range(len(self._shards), message.total):
            self._shards.append(Link(f"shard {number}/{message.total}"))
            self._watched.append(self._shards[-1])
        name = self._shards[message.number].name
        known = self._engine.store.parts.get(name)
        if not (message.evidence and message.counters):
            return
        if known is None or progress_of(message.counters) > progress_of(known):
            self._engine.remote.put(
                name, message.evidence, message.counters, {_TOTAL: message.total}
            )

    def _check(self, messages: list[ShardMessage]) -> None:
        """Before any of them is stored."""
        totals = {message.total for message in messages}
        totals |= {self._engine.positions().get(_TOTAL, 0), len(self._shards)} - {0}
        if len(totals) > 1:
            raise SourceError(
                f"{self.link.name} mixes sets of {' and '.join(map(str, sorted(totals)))} shards, "
                "which would count sentences twice. A new number of shards needs a new evidence "
                "topic, and new states for the shards and for this daemon."
            )
        for message in messages:
            if message.tokenizer != self._engine.tokenizer:
                raise SourceError(
                    f"Shard {message.number} has {message.tokenizer}, but this state has "
                    f"{self._engine.tokenizer}. Give all the same --tokenizer and --mask."
                )
