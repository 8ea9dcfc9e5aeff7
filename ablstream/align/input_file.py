"""Files of hypotheses and of trees, whose lines may be far longer than a record."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ablstream.errors import InputError


class LineError(InputError):
    """What is wrong with a line. `reading` adds the name of the file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


@contextmanager
def reading(path: str | Path) -> Iterator[TextIO]:
    """The UTF-8 text of a file, a .gz file or "-"."""
    name = "standard input" if path == "-" else path
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        with opener(
            sys.stdin.fileno() if path == "-" else path, "rt", encoding="utf-8-sig"
        ) as file:
            yield file
    except LineError as error:
        raise InputError(f"{name}, {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {error}") from None
