"""Drives a KafkaSource as the daemon does, with a dict for a store."""

import re
from threading import Event, Lock, Thread

import msgpack

from ablstream.config import Settings
from ablstream.errors import AblstreamError
from ablstream.sources.kafka.source import KafkaSource
from tests.processes import wait_until


def lines(word, count):
    return [f"{word} {number}" for number in range(count)]


class Reading:
    def __init__(self, url, positions=None, **settings):
        self.source = KafkaSource(url, Settings(**settings))
        self.positions = dict(positions or {})
        self.batches, self.texts, self.rejections = [], [], []
        self.error = None
        self.learning = Lock()  # held by a test, it stalls the store
        self._stop = Event()
        self._thread = Thread(target=self._read)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._stop.set()
        self._thread.join()
        return self

    def until(self, records):
        """Wait until that many records are stored and nothing is left."""
        wait_until(lambda: self.error or (len(self.texts) >= records and self.source.lag == 0))
        if self.error:
            raise self.error
        return self

    def failure(self):
        assert isinstance(wait_until(lambda: self.error), AblstreamError)
        return str(self.error)

    def advice(self):
        """What the failure says to add to the address."""
        return re.search(r"\?resume=\w+", self.failure())[0]

    def _read(self):
        try:
            for batch in self.source.batches(self.positions, self._stop):
                with self.learning:
                    self.positions |= msgpack.unpackb(msgpack.packb(batch.positions))
                self.batches.append(batch)
                self.rejections += batch.rejections
                self.texts += batch.texts
        except Exception as error:
            self.error = error
