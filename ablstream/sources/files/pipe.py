"""Batches from input that is read once and not remembered: a pipe, or a file to be parsed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files.chunks import Chunks
from ablstream.sources.formats.header import TITLE_LINES, NoHeader
from ablstream.sources.formats.layout import Layout, choose_layout, decode_blocks
from ablstream.sources.formats.lines import HEAD_BYTES, after, line_blocks, take_head
from ablstream.sources.formats.table import Table
from ablstream.text.batch import Batch


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Begin the message of any failure to read with the name of what was being read."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from None
    except (InputError, SourceError) as error:
        raise type(error)(f"{name} {error}") from None


def stream_batches(
    chunks: Chunks, name: str, settings: Settings, *, live: bool, keep_blank_rows: bool = True
) -> Iterator[Batch]:
    """Records as they arrive. A `live` stream feeds a daemon: a few bad lines must not end it."""
    blocks = line_blocks(chunks, settings.encoding)
    head, layout = _await_layout(blocks, name, settings, live)
    if isinstance(layout, Table):
        layout = replace(layout, keep_blank_rows=keep_blank_rows)
    records = layout.records_above
    for batch, _ in filter(None, decode_blocks(after(layout.start, chain([head], blocks)), layout)):
        if batch.texts:
            yield replace(batch, origin=name, first_record=records + 1)
            records += len(batch.texts)


def _await_layout(
    blocks: Chunks, name: str, settings: Settings, live: bool
) -> tuple[bytes, Layout]:
    head = b""
    while True:
        more, paused = take_head(blocks)
        head += more
        patient = paused and len(head) < HEAD_BYTES
        if patient and not (more and head.strip()):
            continue
        try:
            return head, choose_layout(head, name, settings, live or paused)
        except NoHeader:
            if not patient or head.count(b"\n") >= TITLE_LINES:
                raise
