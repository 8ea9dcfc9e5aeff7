"""Wiring: the engine, its sources, the snapshot timer and the HTTP server, each on a thread."""

import gc
import logging
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event, Thread

from ablstream.config import Settings, names_kafka
from ablstream.engine.engine import Engine
from ablstream.engine.feeding import RejectionLog, feed, warm_up
from ablstream.errors import AblstreamError, DaemonError, SettingsError, describe
from ablstream.learn.threads import together
from ablstream.serve.server import HttpServer
from ablstream.sources.files.file import FileSource
from ablstream.sources.source import Link, Source
from ablstream.store.database import ADDRESS_FILE

log = logging.getLogger(__name__)

Follower = Callable[[Event], None]  # runs until the event is set

_IDLE_SECONDS = 1.0
_STOP_PATIENCE = 8.0  # seconds; what is cut off after that was not acknowledged


class Daemon:
    """If any thread dies, all stop and `run` raises: the process never just looks healthy."""

    def __init__(self, settings: Settings) -> None:
        if len(set(map(os.path.realpath, settings.source))) < len(settings.source):
            raise SettingsError("A source is given twice.")
        self._settings = settings
        self._sources = [_open_source(spec, settings) for spec in settings.source]
        self._stop = Event()
        self._stop_asked = False
        self._failures: list[tuple[str, BaseException]] = []
        self._awaited: list[Thread] = []

    def stop(self) -> None:
        """Safe in a signal handler, as it takes no lock."""
        self._stop_asked = True

    def run(self) -> None:
        with Engine(self._settings, restore=False) as engine:
            if engine.store.get("gate") and not self._settings.gate:
                engine.release()  # what an earlier daemon's gate kept back
            watched: list[Link] = list(self._sources)
            publish, followers = _plan(engine, watched)
            server = HttpServer(engine, watched)
            address = Path(self._settings.state or "") / ADDRESS_FILE
            address.write_text(server.url)
            self._start("HTTP", server.run, awaited=True)
            self._start("start-up", lambda: self._begin(engine, publish, followers))
            try:
                while not (self._stop_asked or self._failures):
                    engine.check()
                    time.sleep(0.05)
            except Exception as error:
                self._failures.append(("indexing", error))
            finally:
                self._stop.set()
                server.stop()
                deadline = time.monotonic() + _STOP_PATIENCE
                for thread in self._awaited:
                    thread.join(max(deadline - time.monotonic(), 0))
                address.unlink(missing_ok=True)
        for name, failure in self._failures:
            if isinstance(failure, AblstreamError):
                raise failure
            raise DaemonError(f"The {name} thread died of {describe(failure)}")
        log.info("Stopped.")

    def _begin(
        self, engine: Engine, publish: Callable[[], None], followers: list[Follower]
    ) -> None:
        gc.freeze()  # or each full collection would stall requests to walk every loaded module
        together(partial(warm_up, engine), engine.index_through)
        engine.restore()
        log.info("Ready, with %s sentences.", f"{engine.status()['retained']:,}")
        rejections = RejectionLog()
        for source in self._sources:
            reading = partial(feed, engine, source, self._stop, rejections)
            self._start(source.name, reading, awaited=True)
        for follow in followers:
            self._start("topic", partial(follow, self._stop))
        due = time.monotonic() + self._settings.snapshot_every
        if engine.store.get("outdated") and not self._settings.shard:
            self._attempt(publish)
        # The first edit should not wait for learning. Where new text comes, a snapshot does that.
        if engine.snapshots.latest and not self._settings.shard:
            self._stop.wait(min(_IDLE_SECONDS, self._settings.snapshot_every))
            if not self._stop.is_set() and (self._settings.gate or not engine.status()["pending"]):
                self._attempt(engine.prepare)
        while not self._stop.wait(max(due - time.monotonic(), 0)):
            due = time.monotonic() + self._settings.snapshot_every
            self._attempt(publish)

    def _attempt(self, publish: Callable[[], None]) -> None:
        try:
            publish()
        except Exception as error:
            if not self._stop.is_set():
                log.error("Publishing failed; the last snapshot stays: %s", describe(error))

    def _start(self, name: str, work: Callable[[], None], awaited: bool = False) -> None:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                if not self._stop.is_set():
                    self._failures.append((name, error))

        thread = Thread(target=guarded, name=name, daemon=True)
        thread.start()
        if awaited:
            self._awaited.append(thread)


def _plan(engine: Engine, watched: list[Link]) -> tuple[Callable[[], None], list[Follower]]:
    """What the timer does, and what else runs. Kafka is imported only where it is used."""
    settings = engine.settings
    followers: list[Follower] = []
    if settings.shard:
        from ablstream.scale.sender import Sender

        watched.append((sender := Sender(engine)).link)
        return sender.send, followers
    if settings.evidence_topic:
        from ablstream.scale.merger import Merger

        watched.append((merger := Merger(engine, settings.evidence_topic, watched)).link)
        followers.append(merger.run)
    if settings.publish_to:
        from ablstream.scale.mirror import Mirror

        watched.append((mirror := Mirror(engine, settings.publish_to)).link)
        followers.append(mirror.run)
    return partial(_publish, engine), followers


def _open_source(spec: str, settings: Settings) -> Source:
    if names_kafka(spec):
        from ablstream.sources.kafka.source import KafkaSource

        return KafkaSource(spec, settings)
    if "://" in spec:
        raise SettingsError("A source is a file, - for stdin, or kafka://HOST:PORT/TOPIC.")
    return FileSource(spec, settings, follow=True)


def _publish(engine: Engine) -> None:
    if engine.status()["pending"]:
        snapshot = engine.publish()
        log.info("Published %s in %.1f s.", snapshot, engine.status()["snapshot_seconds"])
    else:
        engine.rest()
