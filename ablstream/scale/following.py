"""Keep a replica up to date with a file, a web address or a Kafka topic."""

import logging
import os
import time
from collections.abc import Callable
from pathlib import Path
from threading import Thread

from ablstream.config import Settings, names_kafka
from ablstream.engine.replica import Replica
from ablstream.errors import SettingsError, SnapshotError, describe
from ablstream.sources.source import Link

log = logging.getLogger(__name__)

Fetch = Callable[[], bytes | None]  # None while nothing has changed

_LOOK_SECONDS = 1.0


def follow(replica: Replica, spec: str) -> None:
    """For as long as the process runs. A file must be there at first; a server is waited for."""
    link = replica.link
    if names_kafka(spec):
        fetch = _from_topic(spec, replica.settings, link)
    elif spec.startswith(("http://", "https://")):
        fetch = _from_web(spec, replica, link)
    elif "://" in spec:
        raise SettingsError("--snapshot is a file, an http(s):// URL or kafka://HOST:PORT/TOPIC.")
    else:
        fetch = _from_file(spec, link)
        _take(replica, fetch() or b"", f"Cannot load {spec}")
    Thread(target=_keep_up, args=(replica, fetch), name="following", daemon=True).start()


def _keep_up(replica: Replica, fetch: Fetch) -> None:
    link, damage = replica.link, None
    while True:
        content = None
        try:
            if (content := fetch()) is not None:
                _take(replica, content, "Cannot load it")
                damage = None
            problem = damage
        except Exception as error:  # whatever it is, following must not end
            problem = describe(error)
            damage = damage if content is None else problem  # which lasts until the next change
        if problem and problem != link.problem:
            log.warning("%s: %s", link.name, problem)
        link.problem = problem
        time.sleep(_LOOK_SECONDS)


def _take(replica: Replica, content: bytes, failure: str) -> None:
    try:
        if snapshot := replica.take(content):
            log.info("Serving %s.", snapshot)
    except SnapshotError as error:
        raise SnapshotError(f"{failure}: {error}") from None


def _from_file(path: str, link: Link) -> Fetch:
    link.name, seen = path, None

    def fetch() -> bytes | None:
        nonlocal seen
        status = os.stat(path)  # before reading, so that a write meanwhile is a change
        if (now := (status.st_ino, status.st_size, status.st_ctime_ns)) == seen:
            return None
        content, seen = Path(path).read_bytes(), now
        return content

    return fetch


def _from_web(url: str, replica: Replica, link: Link) -> Fetch:
    from ablstream.client.connection import Connection
    from ablstream.client.follower import POLL_SECONDS, Puller

    connection = Connection(url, replica.settings.read_token, POLL_SECONDS)
    arrived: list[bytes] = []
    link.name, puller = connection.url, Puller(connection, arrived.append)

    def fetch() -> bytes | None:
        # After a failure, a plain request tells at once that the daemon is back.
        puller.pull(wait=0 if link.problem or not replica.ready else POLL_SECONDS)
        return arrived.pop() if arrived else None

    return fetch


def _from_topic(spec: str, settings: Settings, link: Link) -> Fetch:
    from ablstream.scale.message_topic import SNAPSHOT, MessageTopic

    topic = MessageTopic(spec, settings)
    link.name = topic.name
    return lambda: message.content if (message := topic.follow().get(SNAPSHOT)) else None
