"""Standard input as a source. It has no position: what arrives is new."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from threading import Event
from typing import Any

from ablstream.config import Settings
from ablstream.sources.files.chunks import Stopped, pipe_chunks
from ablstream.sources.files.pipe import naming, stream_batches
from ablstream.text.batch import Batch

STDIN_NAME = "stdin"
# Read by descriptor: a thread blocked inside sys.stdin would hold its lock at exit.
STDIN_DESCRIPTOR = 0


class StdinSource:
    """Hands over lines as they arrive, until the input ends or a stop is asked for."""

    name = STDIN_NAME
    lag: int | None = None
    lag_unit = "bytes"
    problem: str | None = None

    def __init__(self, settings: Settings, *, live: bool = True) -> None:
        self._settings = settings
        self._live = live

    def batches(self, positions: Mapping[str, Any], stop: Event) -> Iterator[Batch]:
        with suppress(Stopped), naming(self.name):
            chunks = pipe_chunks(STDIN_DESCRIPTOR, stop)
            yield from stream_batches(chunks, self.name, self._settings, live=self._live)
