"""Gather the evidence of large files on a Dask cluster, and add it to a state."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from threading import Event
from typing import Any

from ablstream.engine.conversations import has_chats
from ablstream.engine.engine import Engine
from ablstream.engine.receipts import split_batch
from ablstream.errors import SettingsError, SourceError
from ablstream.sources.source import Source
from ablstream.store.counters import Counters
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.evidence import Evidence
from ablstream.trees.evidence_format import pack_evidence, unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from ablstream.trees.index import Index

Part = tuple[bytes, Counters]  # packed evidence, and what was counted on the way

_MOST_CHARACTERS = 24_000_000  # in a task, which then needs about 1.3 GB
_TASKS_A_SUM = 4
_WORKER_PATIENCE = 60


def backfill(engine: Engine, sources: Sequence[Source], address: str) -> None:
    """The evidence and the files' positions are committed together, at the end.

    Text travels as task arguments, which the scheduler keeps, so a lost worker costs time only.
    """
    try:
        import distributed
    except ImportError:
        raise SettingsError("--cluster needs the dask extra: pip install '.[dask]'") from None
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SourceError(f"Cannot reach the Dask scheduler: {error}") from error
    moved: dict[str, Any] = {}
    chat_ends: dict[int, int] = {}
    with client:
        try:
            client.wait_for_workers(1, _WORKER_PATIENCE)
            threads = sum(client.nthreads().values())
            size = sum(source.lag or _MOST_CHARACTERS * threads for source in sources)
            batches = (
                engine.without_repeats(batch, chat_ends) if has_chats(batch) else batch
                for batch in _batches(sources, engine.positions(), moved)
            )
            tasks = _group(batches, min(size // threads + 1, _MOST_CHARACTERS))
            evidence, total = sum_parts(_run(client, tasks, engine.tokenizer, threads))
        except (distributed.KilledWorker, distributed.CancelledError, TimeoutError) as error:
            cause = type(error).__name__
            raise SourceError(f"The cluster failed ({cause}), and nothing was stored.") from error
    if total.sentences:
        name = f"backfill {len(engine.store.parts) + 1}"
        engine.remote.put(name, evidence, total, moved, chat_ends)
    else:
        with engine.store.transaction():
            engine.store.count(total)
            engine.store.move(moved)


def gather_part(batches: list[Batch], tokenizer: Tokenizer) -> Part:
    # Evidence holds only the speakers' tags, which are the same under any key.
    index, key = Index(), b""
    total = sum((split_batch(batch, tokenizer, key, index.add)[1] for batch in batches), Counters())
    return pack_evidence(index.evidence(rare=True)), total


def sum_parts(parts: Iterable[Part]) -> Part:
    total = Counters()

    def evidence() -> Iterator[Evidence]:
        nonlocal total
        yield Index().evidence()  # as there may be no part
        for packed, counters in parts:
            total += counters
            yield unpack_evidence(packed)

    return pack_evidence(sum_evidence(evidence(), rare=True)), total


def _run(
    client: Any, tasks: Iterator[list[Batch]], tokenizer: Tokenizer, threads: int
) -> Iterator[Part]:
    """Sums of a few tasks each, in order. Only enough to keep the workers busy are under way."""
    sums: deque[Any] = deque()
    while group := [
        client.submit(gather_part, task, tokenizer, pure=False)
        for task in islice(tasks, _TASKS_A_SUM)
    ]:
        sums.append(client.submit(sum_parts, group, pure=False))
        if len(sums) > 2 * threads / _TASKS_A_SUM + 1:
            yield sums.popleft().result()
    while sums:
        yield sums.popleft().result()


def _batches(
    sources: Sequence[Source], positions: dict[str, Any], moved: dict[str, Any]
) -> Iterator[Batch]:
    for source in sources:
        current = {key: value for key, value in (positions | moved).items() if value is not None}
        for batch in source.batches(current, Event()):
            moved |= batch.positions
            yield batch


def _group(batches: Iterable[Batch], characters: int) -> Iterator[list[Batch]]:
    group: list[Batch] = []
    size = 0
    for batch in batches:
        group.append(batch)
        size += sum(map(len, batch.texts)) + len(batch.texts)
        if size >= characters:
            yield group
            group, size = [], 0
    if group:
        yield group
