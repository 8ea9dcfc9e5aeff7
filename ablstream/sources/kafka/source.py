"""A topic as a source. Offsets are stored with the sentences, so each record counts once."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Any
from weakref import WeakValueDictionary

from kafka import errors

from ablstream.config import Settings
from ablstream.errors import InputError, SettingsError, SourceError
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.kafka import recovery
from ablstream.sources.kafka.batches import Batcher
from ablstream.sources.kafka.clients import REFUSALS, Clients
from ablstream.sources.kafka.connection import Connection, ReadError, ReconnectError
from ablstream.sources.kafka.position import Position, Shard
from ablstream.sources.kafka.url import KafkaUrl
from ablstream.sources.source import Source
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

_CHECK_SECONDS = 1.0
_RETRY_SECONDS = 1.0
_STOP_SECONDS = 2.0
_BATCHES_AHEAD = 4
_READ_ATTEMPTS = 5

# Who reads which topic into which state. Two addresses can name one topic.
_readers: WeakValueDictionary[tuple[object, ...], "KafkaSource"] = WeakValueDictionary()


class KafkaSource(Source):
    """Reads ahead on a thread of its own, so a silent broker never delays a stop."""

    def __init__(self, spec: str, settings: Settings) -> None:
        self._url = KafkaUrl.parse(spec)
        self._settings, self._shard = settings, Shard.parse(settings.shard)
        self._clients = Clients(self._url, settings)
        self._batcher = Batcher(self._url, Picker(settings))
        if settings.input_format not in ("auto", "text", "json", "msgpack"):
            raise SettingsError(f"Kafka values are text, json or msgpack: {settings.input_format}.")
        super().__init__(str(self._url), "connecting")
        self._ends: dict[int, int] = {}
        self._stored: Position | None = None  # on disk
        self._sent: Position | None = None  # on disk or in the queue

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        self._queue: Queue[tuple[Batch, Position] | BaseException] = Queue(_BATCHES_AHEAD)
        self._closing = Event()
        stored = (value for key, value in positions.items() if key.startswith("kafka:"))
        self._saved = [Position.from_stored(v) for v in stored if v["topic"] == self._url.topic]
        self._stored = self._sent = None
        reader = Thread(target=self._read_or_report, name=f"{self.name} reader", daemon=True)
        reader.start()
        try:
            while not stop.is_set():
                with suppress(Empty):
                    item = self._queue.get(timeout=0.1)
                    if isinstance(item, BaseException):
                        self.problem = str(item)
                        raise item
                    yield item[0]
                    self._stored = item[1]
                self._measure_lag()
        finally:
            self._closing.set()
            reader.join(_STOP_SECONDS)
            for claim in [claim for claim, source in _readers.items() if source is self]:
                del _readers[claim]

    def _read_or_report(self) -> None:
        try:
            failures, failed_at = 0, None
            while not self._closing.is_set():
                try:
                    self._read(suspect=failures > 0 or self._url.resume is not None)
                except ReconnectError as reason:
                    log.info("%s: connecting again (%s).", self.name, reason)
                except ReadError as error:
                    failures, failed_at = failures * (failed_at == self._sent) + 1, self._sent
                    if failures == _READ_ATTEMPTS:
                        raise SourceError(f"{self.name}: every fetch fails ({error}).") from None
                except InputError as error:
                    raise SourceError(f"{self.name} {error}.") from None
                except REFUSALS as error:
                    raise SourceError(f"{self.name}: {self._clients.explain(error)}.") from None
                except errors.KafkaError as error:
                    self._report(self._clients.explain(error))
                self._closing.wait(_RETRY_SECONDS)
        except BaseException as error:
            self._put(error)

    def _read(self, suspect: bool) -> None:
        with self._clients.admin() as admin, self._clients.consumer() as consumer:
            connection = Connection(self._clients, admin, consumer, self._shard)
            position = self._starting_position(connection, suspect)
            connection.seek(position)
            if position != self._sent:
                self._put(next(self._batcher.cut(position, [], position)))
            next_check = 0.0
            while not self._closing.is_set():
                if time.monotonic() >= next_check:
                    connection.check_topic()
                    self._ends = connection.ends()
                    self._report(None)
                    connection.commit(self._settings.kafka_group, self._stored)
                    next_check = time.monotonic() + _CHECK_SECONDS
                records, reached = connection.read(position)
                if reached != position:
                    # Fetches go by name, so these records might be of a topic made just now.
                    connection.check_topic()
                    for item in self._batcher.cut(position, records, reached):
                        self._put(item)
                        if self._closing.is_set():
                            break
                    position = reached
            connection.commit(self._settings.kafka_group, self._stored)

    def _starting_position(self, connection: Connection, suspect: bool) -> Position:
        unread, firsts, ends = connection.unread, connection.firsts(), connection.ends()
        if _readers.setdefault((self._settings.state, unread.key, self._shard), self) is not self:
            raise SettingsError(f"{self.name} is given twice, and would be counted twice.")
        bounds = {number: (firsts[number], ends[number]) for number in ends}
        fresh = unread.moved(ends if self._url.from_latest else firsts)
        saved = self._sent or self._saved_position(unread)
        if saved is None:
            return fresh
        if saved.shard != self._shard:
            raise SettingsError(
                f"This state has read {self.name} as shard {saved.shard}, so as {self._shard} it "
                "would miss or repeat records. To reshard, give every shard a new state folder."
            )
        if losses := recovery.replaced(saved, fresh, self._url):
            recovery.accept(losses, saved.resume_code, self._url)
            return fresh
        position = unread.moved(firsts).moved(saved.offsets, saved.epochs)
        losses = recovery.out_of_range(position, bounds, connection.divergence(position))
        if suspect:
            losses += recovery.unreadable(position, bounds, self._clients)
        return position.moved(recovery.accept(losses, saved.resume_code, self._url))

    def _saved_position(self, unread: Position) -> Position | None:
        """Ours, or else that of a topic of this name that no other source goes on reading."""
        specs = [spec for spec in self._settings.source if spec.lower().startswith("kafka://")]
        others = {KafkaUrl.parse(spec).servers for spec in specs} - {unread.servers}
        ours = (saved for saved in self._saved if saved.key == unread.key)
        left = (saved for saved in self._saved if saved.servers not in others)
        return next(ours, None) or next(left, None)

    def _measure_lag(self) -> None:
        if self._stored and self._sent and self.problem is None:
            stored, sent = self._stored.offsets, self._sent.offsets
            self.lag = sum(
                max(end, sent.get(number, 0)) - stored.get(number, 0)
                for number, end in self._ends.items()
            )

    def _report(self, problem: str | None) -> None:
        if problem and self.problem in (None, "connecting"):
            log.warning("%s: %s. Waiting.", self.name, problem)
        elif self.problem and not problem:
            log.info("%s: reading.", self.name)
        self.problem = problem

    def _put(self, item: tuple[Batch, Position] | BaseException) -> None:
        while not self._closing.is_set():
            with suppress(Full):
                self._queue.put(item, timeout=0.1)
                self._sent = item[1] if isinstance(item, tuple) else self._sent
                return
