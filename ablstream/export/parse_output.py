"""Write the analyses of a stream of batches as lines of JSON, brackets or ABL, on every core."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Queue
from threading import Thread

import numpy as np

from ablstream.abl.abl_writer import format_abl
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.parse import Parser, Written
from ablstream.text.batch import Batch

_MOST_THREADS = 4  # more would wait for Python's lock


def _write_abl(parser: Parser, batch: Batch) -> Written:
    return parser.write(
        batch, lambda _, sentences: np.frombuffer(format_abl(parser.brackets(sentences)), np.uint8)
    )


FORMATS: dict[str, Callable[[Parser, Batch], Written]] = {
    "json": Parser.write_json,
    "brackets": Parser.write_brackets,
    "abl": _write_abl,
}


def parse_to_lines(parser: Parser, batches: Iterable[Batch], format: str) -> Iterator[Written]:
    """In order. Only a few batches are read ahead, and none waits for a later one to arrive."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    pending: Queue[Future[Written] | Exception | None] = Queue(threads)

    def read() -> None:
        try:
            for batch in batches:
                pending.put(pool.submit(FORMATS[format], parser, batch))
            pending.put(None)
        except Exception as error:
            pending.put(error)

    with ThreadPoolExecutor(threads) as pool:
        Thread(target=read, daemon=True).start()  # it may wait on a pipe for ever
        for result in iter(pending.get, None):
            if isinstance(result, Exception):
                raise result
            yield result.result()


def write_rasa(parts: Iterable[Written]) -> bytes:
    """Training data from batches that were written as JSON."""
    from ablstream.export.formats.rasa import write_labelled

    utterances = (
        (text, Analysis.from_json(line))
        for part in parts
        for text, line in zip(part.batch.texts, part.lines.splitlines(), strict=True)
    )
    return write_labelled(utterances).encode()
