"""Files of hypotheses and of trees, whose lines may be far longer than a record."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ablstream.errors import InputError, LineError


@contextmanager
def reading(path: str | Path) -> Iterator[Iterator[str]]:
    """The lines of a UTF-8 file, gzipped or not, or of standard input for "-"."""
    name, source = ("stdin", 0) if path == "-" else (path, path)
    try:
        with open(source, "rb", closefd=path != "-") as file:
            data = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
            yield _checked(io.TextIOWrapper(data, "utf-8-sig", "surrogateescape"))
    except LineError as error:
        raise InputError(f"{name}, {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from None


def _checked(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if not line.isascii():
            try:
                line.encode()
            except UnicodeEncodeError:
                raise LineError(number, "not UTF-8; convert the file, as with iconv") from None
        yield line
