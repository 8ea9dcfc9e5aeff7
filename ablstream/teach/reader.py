"""Open the files, folders and archives that people write their labels and values in."""

import logging
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import Any

from ablstream.errors import InputError, LineError
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.files.open_file import OpenFile, name_of
from ablstream.sources.formats.compression import decompressed
from ablstream.sources.formats.documents import members
from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.reading import CONTAINER, as_utf8
from ablstream.sources.formats.records import UNDECODABLE
from ablstream.sources.formats.table import NoHeader
from ablstream.teach.fields import PLACE, Item
from ablstream.text.rasa import NOTE, NoExamples

Report = Callable[[str], object]  # told a sentence for each kind of thing skipped or changed
warn: Report = logging.getLogger(__name__).warning

_MOST_BYTES = 2 * MAX_BODY_BYTES  # an archive, and what it holds
_SHOWN_PLACES = 3


class FileError(InputError):
    """It already names its file."""


class Reader(ABC):
    """Gathers `items` from each text, or raises an InputError that names the file."""

    def __init__(self, encoding: str, is_posted: bool = False) -> None:
        self._encoding, self._is_posted, self._room = encoding, is_posted, _MOST_BYTES
        self.items: list[Item] = []

    @abstractmethod
    def take(self, name: str, text: str, kind: str | None) -> None:
        """`kind` is its format, if a library wrote the text."""

    def wants(self, name: str) -> bool:
        """Whether to read a file that nobody named."""
        return True

    def open(self, path: Path, is_named: bool = True) -> None:
        if path.is_dir():
            for inner in sorted(path.rglob("*")):
                if inner.is_file() and "/." not in f"/{inner.relative_to(path).as_posix()}":
                    self.open(inner, is_named=False)
        elif is_named or self.wants(str(path)):
            try:
                with closing(OpenFile(str(path), Event())) as file:
                    self.read(name_of(str(path)), file.read(), is_named=is_named)
            except OSError as error:
                raise InputError(f"{path} cannot be read: {error.strerror}") from None

    def read(self, name: str, chunks: Chunks, kind: Any = None, is_named: bool = True) -> None:
        """A file that nobody named is passed over if it holds nothing of the kind."""
        first = len(self.items)
        try:
            content = self._whole(chunks)
            if container := CONTAINER.match(content):
                self._read_members(name, str(container.lastgroup), content)
            else:
                self.take(name, _decoded(content, "utf-8" if kind else self._encoding), kind)
        except FileError:
            raise
        except (InputError, RecursionError) as error:
            cause = "is nested too deeply" if isinstance(error, RecursionError) else str(error)
            cause = cause if re.match("line|row|record", cause) else f"it {cause}"
            is_other = isinstance(error, NoHeader) and not is_named and len(self.items) == first
            if not (is_other or isinstance(error, NoExamples)):
                raise FileError(place_in(name, cause)) from None
            self.note(name, f"Files passed over ({cause})")

    def note(self, place: str, note: str) -> None:
        self.items.append({PLACE: place, NOTE: note})

    def _whole(self, chunks: Chunks) -> bytes:
        parts = []
        for part in decompressed(chunks):
            parts.append(part)
            self._room -= len(part)
            if self._room < 0:
                raise InputError(f"passes the limit of {_MOST_BYTES >> 20} MiB for all files")
        return b"".join(parts)

    def _read_members(self, name: str, kind: str, content: bytes) -> None:
        if self._is_posted and (kind == "Parquet" or b"xl/workbook.xml" in content):
            # What it holds could be of any size.
            raise InputError("is a workbook or Parquet; give its path, or save it as CSV")
        for inner, chunks, known in members(kind, iter([content])):
            path = "/".join(filter(None, [name, inner]))
            if known or (not inner.endswith("/") and self.wants(path)):
                self.read(path, chunks, known, is_named=False)


def place_in(name: str, place: str) -> str:
    return f"{name}: {place}" if name else place


def summed_up(items: Iterable[Item]) -> list[str]:
    """A sentence for each kind of note among the items, with their count and the first places."""
    noted = defaultdict[str, list[str]](list)
    for item in items:
        if NOTE in item:
            noted[str(item[NOTE])].append(str(item[PLACE]))
    sentences = []
    for note, places in noted.items():
        shown = "; ".join(places[:_SHOWN_PLACES]) + "; ..." * (len(places) > _SHOWN_PLACES)
        sentences.append(f"{note}: {len(places):,}{f' ({shown})' if shown else ''}.")
    return sentences


def _decoded(content: bytes, encoding: str) -> str:
    content = b"".join(as_utf8(content, iter([content]), encoding))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LineError(content.count(b"\n", 0, error.start) + 1, UNDECODABLE.detail) from None
