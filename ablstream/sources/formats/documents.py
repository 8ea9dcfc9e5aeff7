"""What archives, workbooks, Parquet and Rasa's YAML hold. Each library is imported when needed."""

import json
import re
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import orjson

from ablstream.config import InputFormat
from ablstream.errors import AblstreamError, InputError
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.formats.lines import Chunks, chunks_of
from ablstream.sources.formats.records import LEFT_OUT, BadRecord, as_text

# Each part's name and content, and its format if a library has written that content.
Members = Iterator[tuple[str, Chunks, InputFormat | None]]

REJECTED = "\0"  # the one field of a BadRecord that is written as JSON
_ROWS_A_CHUNK = 2_000
_NO_LOG = re.compile(
    r"""(^|/) ( \.[^./] | __MACOSX
              | (?i: (readme|licen[cs]e) (\.txt | [^/]*\.(md|rst|html|pdf))? ) $
              | (README|LICEN[CS]E) ([-.](MIT|APACHE|BSD|L?GPL|CC)[^/]* | [-_.][a-z]{2}(\.txt)?) $
              )""",
    re.VERBOSE,
)


def members(kind: str, chunks: Chunks) -> Members:
    read = {"tar": _tar, "zip": _zip, "Parquet": _parquet, "rasa": _rasa}[kind]
    with SpooledTemporaryFile(MAX_BODY_BYTES) as file:  # zip and Parquet are read from their end
        for chunk in chunks:  # `writelines` would hold all of them before it turned to the disk
            file.write(chunk)
        file.seek(0)
        for name, content, format in _guarded(kind, read(file)):
            if format or not _NO_LOG.search(name):
                yield name, _guarded(kind, content), format


def dump_json(records: list[Any]) -> bytes:
    """A line for each."""
    try:
        return b"".join([orjson.dumps(each, _plain, orjson.OPT_APPEND_NEWLINE) for each in records])
    except TypeError:  # a lone surrogate, or a huge number
        if len(records) == 1:
            return f"{json.dumps(records[0], default=_plain)}\n".encode()
        return b"".join([dump_json([each]) for each in records])


def _plain(value: Any) -> Any:
    if isinstance(value, BadRecord):
        return {REJECTED: [value.reason, value.detail]}
    if isinstance(value, bytes):
        return as_text(value)
    return [] if value is LEFT_OUT else str(value)


def _tar(file: IO[bytes]) -> Members:
    import tarfile

    with tarfile.open(fileobj=file, mode="r:") as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            yield entry.name, chunks_of(archive.extractfile(entry)), None


def _zip(file: IO[bytes]) -> Members:
    from zipfile import ZipFile

    archive = ZipFile(file)
    if "xl/workbook.xml" not in archive.namelist():
        yield from ((name, chunks_of(archive.open(name)), None) for name in archive.namelist())
        return
    from ablstream.sources.formats.workbook import sheets

    yield from ((title, content, "csv") for title, content in sheets(file, _ROWS_A_CHUNK))


def _parquet(file: IO[bytes]) -> Members:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise InputError("is Parquet, which needs: pip install 'ablstream[parquet]'") from None
    from ablstream.sources.formats.parquet import rows

    yield "", map(dump_json, rows(file, _ROWS_A_CHUNK)), "json"


def _rasa(file: IO[bytes]) -> Members:
    from ablstream.text.rasa import read_rasa

    if len(content := file.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        raise InputError(f"is YAML of over {MAX_BODY_BYTES >> 20} MiB")
    yield "", iter([dump_json([row["text"] for _, row in read_rasa(as_text(content))])]), "json"


def _guarded(kind: str, items: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from items
    except AblstreamError:
        raise
    except Exception as error:  # each library has errors of its own, and they may quote the text
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"is a {kind} file that is damaged or cannot be read ({cause})") from None
