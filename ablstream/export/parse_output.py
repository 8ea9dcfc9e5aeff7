"""Write the analyses of a stream of batches as lines of JSON, brackets or ABL, on every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Queue
from threading import Thread

import numpy as np

from ablstream.abl.abl_writer import format_abl
from ablstream.errors import InputError
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.parse import Parser, Written
from ablstream.text.batch import Batch, joined

_MOST_THREADS = 4  # more would wait for Python's lock
_BATCHES_TOGETHER = 12  # so that fewer words are looked up, and fewer texts parsed, twice


def _write_abl(parser: Parser, batch: Batch) -> Written:
    return parser.write(
        batch, lambda _, sentences: np.frombuffer(format_abl(parser.brackets(sentences)), np.uint8)
    )


FORMATS: dict[str, Callable[[Parser, Batch], Written]] = {
    "json": Parser.write_json,
    "brackets": Parser.write_brackets,
    "abl": _write_abl,
}


def parse_whole(parser: Parser, batches: Iterable[Batch], format: str) -> bytes:
    """In one of the FORMATS, or as "rasa", which groups by intent and so needs all of its input."""
    if format == "rasa":
        return write_rasa(map(parser.write_json, batches))
    if format not in FORMATS:
        raise InputError(f"Unknown format. Choose from {', '.join(FORMATS)}, rasa.")
    return b"".join(FORMATS[format](parser, batch).lines for batch in batches)


def parse_to_lines(parser: Parser, batches: Iterable[Batch], format: str) -> Iterator[Written]:
    """In order. Batches that are waiting are parsed together, and none waits for a later one."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    arrived: Queue[Batch | None] = Queue(threads * _BATCHES_TOGETHER)
    running: deque[Future[Written]] = deque()
    faults: list[Exception] = []

    def read() -> None:
        try:
            for batch in batches:
                arrived.put(batch)
        except Exception as fault:
            faults.append(fault)
        arrived.put(None)

    Thread(target=read, daemon=True).start()  # it may wait on a pipe for ever
    with ThreadPoolExecutor(threads) as pool:
        ended = False
        while running or not ended:
            if running and (len(running) > threads or arrived.empty()):
                yield running.popleft().result()
                continue
            waiting = [arrived.get() for _ in range(min(arrived.qsize(), _BATCHES_TOGETHER) or 1)]
            ended = waiting[-1] is None
            for batch in joined(filter(None, waiting)):
                running.append(pool.submit(FORMATS[format], parser, batch))
    if faults:
        raise faults[0]


def write_rasa(parts: Iterable[Written]) -> bytes:
    """Training data from batches that were written as JSON."""
    from ablstream.export.formats.rasa import write_labelled

    utterances = (
        (text, Analysis.from_json(line))
        for part in parts
        for text, line in zip(part.batch.texts, part.lines.splitlines(), strict=True)
    )
    return write_labelled(utterances).encode()
