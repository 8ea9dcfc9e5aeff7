"""Drive an engine from a source."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from threading import Event

from ablstream.engine.engine import Engine
from ablstream.sources.source import Source
from ablstream.text.batch import Batch, Receipt, joined
from ablstream.text.privacy import PUBLIC_REPEATS

log = logging.getLogger(__name__)

_LINES_A_MINUTE = 10
# In step with each other, splitting and indexing would always want Python's lock at the same time.
_BATCHES_AHEAD = 6


class RejectionLog:
    """Explains the first rejections of each minute. The rest are only counted."""

    def __init__(self) -> None:
        self._minute_ends = 0.0
        self._lines = 0

    def __call__(self, batch: Batch, receipt: Receipt) -> None:
        if receipt.rejections and time.monotonic() > self._minute_ends:
            self._minute_ends, self._lines = time.monotonic() + 60, 0
        for record, reason, detail in receipt.rejections[: _LINES_A_MINUTE - self._lines]:
            number = batch.first_record + record
            log.warning("Rejected record %d of %s (%s): %s", number, batch.origin, reason, detail)
            self._lines += 1


def feed(
    engine: Engine,
    source: Source,
    stop: Event,
    report: Callable[[Batch, Receipt], None],
    bulk: int = 1,
) -> None:
    """Until the source ends or `stop` is set. The trees take batches while later ones are split.

    It waits for a `bulk` of batches, so more than 1 is only for a source that ends.
    """
    batches = source.batches(engine.positions(), stop)
    groups = iter(lambda: joined(islice(batches, bulk)), [])
    with ThreadPoolExecutor(1, "indexing") as indexer:
        earlier = latest = indexer.submit(lambda: None)
        for number, batch in enumerate(chain.from_iterable(groups)):
            receipt = engine.commit(replace(batch, bulk=bulk))
            latest = indexer.submit(engine.index_through, engine.store.batch_range()[1])
            if number % _BATCHES_AHEAD == 0:
                earlier.result()
                earlier = latest
            report(batch, receipt)
        latest.result()
    engine.catch_up()


def warm_up(engine: Engine) -> None:
    """Load the kernels and the parser that requests need, so that the first one does not wait."""
    with Engine() as throwaway:
        throwaway.learn(["a b"] * PUBLIC_REPEATS)
        throwaway.phrase("a")
    if engine.snapshots.latest:
        engine.snapshots.load().parse("a b")
