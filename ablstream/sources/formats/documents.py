"""What archives, workbooks, Parquet and Rasa's YAML hold. Each library is imported when needed."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple

from ablstream.config import InputFormat
from ablstream.errors import AblstreamError, InputError
from ablstream.limits import BATCH_BYTES, MAX_BODY_BYTES
from ablstream.sources.files.chunks import Chunks, Stopped
from ablstream.sources.formats.records import as_text, dump_json

_ROWS_A_CHUNK = 2_000
_NO_LOG = re.compile(r"(?i)(^|/)(\.[^./]|__MACOSX|(readme|licen[cs]e)[^/]*$)")


class Member(NamedTuple):
    name: str
    chunks: Chunks
    format: InputFormat | None = None  # of what a library has turned into UTF-8


def members(kind: str, chunks: Chunks) -> Iterator[Member]:
    with _reading(kind):
        if kind == "rasa":
            yield Member("", _examples(chunks), "json")
            return
        from tempfile import TemporaryFile

        with TemporaryFile() as file:  # zip and Parquet are read from their end
            file.writelines(chunks)
            file.seek(0)
            for member in {"tar": _tar, "zip": _zip, "Parquet": _parquet}[kind](file):
                if member.format or not _NO_LOG.search(member.name):
                    yield member._replace(chunks=_guarded(kind, member.chunks))


def _tar(file: IO[bytes]) -> Iterator[Member]:
    import tarfile

    with tarfile.open(fileobj=file, mode="r:") as archive:
        for entry in archive:
            if entry.isfile():
                yield Member(entry.name, _chunks(archive.extractfile(entry)))


def _zip(file: IO[bytes]) -> Iterator[Member]:
    from zipfile import ZipFile

    archive = ZipFile(file)
    if "xl/workbook.xml" not in archive.namelist():
        yield from (Member(name, _chunks(archive.open(name))) for name in archive.namelist())
        return
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it would not keep
    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some writers state them wrongly
        yield Member(sheet.title, _csv(sheet.values), "csv")


def _csv(rows: Iterator[tuple[Any, ...]]) -> Chunks:
    width = 0
    while part := list(islice(rows, _ROWS_A_CHUNK)):
        width = width or max(map(len, part))  # a row ends at its last filled cell
        text = io.StringIO()
        csv.writer(text).writerows([*row, *[None] * (width - len(row))][:width] for row in part)
        yield text.getvalue().encode()


def _parquet(file: IO[bytes]) -> Iterator[Member]:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError("is Parquet, which needs: pip install 'ablstream[parquet]'") from None
    table = ParquetFile(file, buffer_size=BATCH_BYTES, pre_buffer=False)
    # Not sound or embeddings, which would make records too large.
    names = [
        f.name
        for f in table.schema_arrow
        if not re.search(r"binary|: (float|double)>", str(f.type))
    ]
    parts = table.iter_batches(_ROWS_A_CHUNK, columns=names, use_threads=False)
    yield Member("", (dump_json(part.to_pylist()) for part in parts), "json")


def _examples(chunks: Chunks) -> Chunks:
    from ablstream.text.rasa import read_rasa

    content = b""
    for chunk in chunks:
        if len(content := content + chunk) > MAX_BODY_BYTES:
            raise InputError(f"is YAML of over {MAX_BODY_BYTES >> 20} MiB")
    yield dump_json([row["text"] for _, row in read_rasa(as_text(content))])


def _chunks(file: Any) -> Chunks:
    return iter(partial(file.read, BATCH_BYTES), b"")


def _guarded(kind: str, chunks: Chunks) -> Chunks:
    with _reading(kind):
        yield from chunks


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (AblstreamError, Stopped):
        raise
    except Exception as error:  # each library has errors of its own, and they may quote the text
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"is a {kind} file that is damaged or cannot be read ({cause})") from None
