"""Stand-ins for the engine: they keep what a source hands over, as the store would."""

import threading

import msgpack

from ablstream.config import Settings
from ablstream.sources.files.file import FileSource
from tests.processes import wait_until


def numbered(start, stop):
    return [f"fly to gate {number}" for number in range(start, stop)]


def as_bytes(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def append(path, data):
    with open(path, "ab") as file:
        file.write(data if isinstance(data, bytes) else as_bytes(data))


class Intake:
    def __init__(self):
        self.batches = []
        self.texts = []
        self.rejections = []
        self.positions = {}

    def add(self, batch):
        self.batches.append(batch)
        self.texts += filter(None, batch.texts)
        self.rejections += [(batch.first_record + r.record, r.reason) for r in batch.rejections]
        merged = self.positions | msgpack.unpackb(msgpack.packb(batch.positions))
        self.positions = {key: value for key, value in merged.items() if value is not None}

    def learn(self, path, *, crash_after=None, **settings):
        """Read to the end, or die holding a batch that is not stored. Returns the new texts."""
        before = len(self.texts)
        source = FileSource(path, Settings(**settings), follow=False)
        for count, batch in enumerate(source.batches(self.positions, threading.Event())):
            if count == crash_after:
                break
            self.add(batch)
        return self.texts[before:]

    def follow(self, path, **settings):
        return Following(self, FileSource(path, Settings(**settings), follow=True))


class Following(threading.Event):
    """Runs a source on a thread for the length of a `with`. It is also the source's stop event."""

    def __init__(self, intake, source):
        super().__init__()
        self.source = source
        self.error = None
        self.busy = threading.Lock()  # held by a test, it keeps the source from looking
        self._intake = intake
        self._polls = 0
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self.settle()

    def __exit__(self, *failure):
        self.set()
        self._thread.join(10)
        assert not self._thread.is_alive()
        if self.error:
            raise self.error

    def wait(self, timeout=None):
        self.busy.release()
        stopped = super().wait(0.002)
        self.busy.acquire()
        self._polls += 1
        return stopped

    def settle(self):
        """Return once the source has had several looks at its file."""
        enough = self._polls + 4
        wait_until(lambda: self._polls >= enough or not self._thread.is_alive())
        return self

    def _run(self):
        try:
            with self.busy:
                for batch in self.source.batches(self._intake.positions, self):
                    self._intake.add(batch)
        except Exception as error:
            self.error = error
