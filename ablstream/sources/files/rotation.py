"""Find the files that rotation has taken from a followed path, and finish reading each."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files.content import Content, Steps
from ablstream.sources.files.ledger import Ledger, Mark, path_digest
from ablstream.sources.files.open_file import OpenFile
from ablstream.sources.formats.compression import PACKED
from ablstream.sources.formats.reading import naming
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

# Writers go on with a renamed file until they are told to reopen it.
LINGER_SECONDS, LAST_LINE_SECONDS = 60.0, 2.0
_BACKUPS = ("~", ".bak", ".orig")  # editors move a file aside to write it anew: no rotation


class Unsettled(Exception):
    """Files are being moved about right now, so the search has to be made again."""


class Neighbour(NamedTuple):
    modified: int
    path: Path
    inode: int


class Tail:
    """An open file with the steps that read it."""

    def __init__(self, file: OpenFile, steps: Steps) -> None:
        self.file, self.steps, self.ended, self.active_at = file, steps, False, time.monotonic()

    def drain(self) -> Iterator[Batch]:
        """What can be read now."""
        for batch in self.steps:
            if batch is None:
                return
            yield batch
            self.active_at = time.monotonic()
        self.ended = True


class Rotation:
    """One search serves a rotation just seen and any number of them while no daemon ran."""

    def __init__(self, path: Path, settings: Settings, ledger: Ledger, stop: Event) -> None:
        self.tails: list[Tail] = []
        self._path, self._settings, self._ledger, self._stop = path, settings, ledger, stop
        others = (Path(spec) for spec in settings.source)
        self._others = {each.resolve() for each in others if path_digest(each) != path_digest(path)}
        self._searched: tuple[Mark, set[int]] | None = None

    def examine(self, file: OpenFile) -> Content:
        return Content(file, self._path.name, self._settings, live=True)

    def tail_of(self, inode: int | None) -> Tail | None:
        return next((tail for tail in self.tails if tail.file.inode == inode), None)

    def drop_from(self, place: int) -> None:
        while len(self.tails) > place:
            self.tails.pop().file.close()

    def drain(self, successor_has_text: bool) -> Iterator[Batch]:
        for tail in list(self.tails):
            file, quiet = tail.file, time.monotonic() - tail.active_at
            ended = os.pread(file.descriptor, 1, max(file.position - 1, 0)) in (b"\n", b"")
            patience = LINGER_SECONDS if ended else LAST_LINE_SECONDS
            if (successor_has_text and quiet > patience) or not file.status().st_nlink:
                file.growing = False  # so its last line is complete
            try:
                with naming(str(file.path)):
                    yield from tail.drain()
            except (InputError, SourceError) as error:
                log.warning("A rotated file is left unread: %s", error)
                tail.ended = True
            if tail.ended:
                self.tails.remove(tail)
                file.close()

    def search(self, current: OpenFile | None, rewritten: bool) -> bool:
        """Queue what came before `current`. Returns whether the last file read was rotated away.

        `rewritten` says that the file at the path was seen to lose what had been read from it.
        """
        marks, queued = self._ledger.marks(self._path), len(self.tails)
        if not marks:
            return False
        last, files = marks[-1], neighbours(self._path)
        if self._searched is None and len(marks) > 1:  # its writer may have gone on with it
            free = self._not_open(files, current)
            self._queue_rest(marks[-2], [file for file in free if file.inode == marks[-2]["inode"]])
        rotated = self._queue_since(last, files, current, rewritten)
        found = {file[1:] for file in self._homes(last, files)}
        now = {file[1:] for file in self._homes(last, neighbours(self._path))}
        if found != now or inode_at(self._path) != (current and current.inode):
            self.drop_from(queued)
            raise Unsettled
        self._searched = last, {inode for _, inode in found}
        return rotated

    def check_no_more(self, current: OpenFile) -> None:
        """Raise if the path was rotated again between the search and the reading of `current`."""
        if self._searched and all(tail.file is not current for tail in self.tails):
            (last, known), files = self._searched, self._not_open(neighbours(self._path), current)
            if any(file.inode not in known for file in self._later(last, None, files)):
                raise Unsettled

    def _queue_since(
        self, last: Mark, files: list[Neighbour], current: OpenFile | None, rewritten: bool
    ) -> bool:
        if tail := self.tail_of(last["inode"]):
            home = next((file.path for file in files if file.inode == last["inode"]), None)
        else:
            homes = self._homes(last, self._not_open(files, current))
            if homes and not rewritten and current and self._continued(current, last):
                homes = [file for file in homes if file.inode == last["inode"]]
                if not homes:
                    return False
            tail = self._queue_rest(last, homes)
            home = tail.file.path if tail else None
        rotated = bool(tail and tail.file.status().st_nlink and not str(home).endswith(_BACKUPS))
        if tail and not rotated:
            tail.file.growing = False  # its mark may pass to the file that replaces it
        for missed in self._later(last, home, self._not_open(files, current)):
            with suppress(FileNotFoundError):
                file = OpenFile(missed.path, self._stop)
                self.tails.append(Tail(file, self._read_missed(file)))
        return rotated

    def _queue_rest(self, mark: Mark, homes: list[Neighbour]) -> Tail | None:
        """Queue the rest of the first of `homes` that begins with what `mark` has read."""
        for home in homes:
            with suppress(OSError):
                file = OpenFile(home.path, self._stop, growing=home.inode == mark["inode"])
                if content := self._continued(file, mark):
                    self.tails.append(Tail(file, content.read_on(self._ledger, mark, None)))
                    return self.tails[-1]
                file.close()
        return None

    def _read_missed(self, file: OpenFile) -> Steps:
        """Read a file that came and was rotated away without being seen at the path."""
        content, ledger = self.examine(file), self._ledger
        content.check_whole(is_new=False)
        if not (mark := content.continued(ledger.marks())):
            content.refuse_edit(ledger.marks(), path_digest(self._path))
        yield from content.read_on(ledger, mark, None if mark else ledger.claim(self._path, True))

    def _continued(self, file: OpenFile, mark: Mark) -> Content | None:
        with suppress(InputError):
            return content if (content := self.examine(file)).continued([mark]) else None
        return None

    def _not_open(self, files: list[Neighbour], current: OpenFile | None) -> list[Neighbour]:
        inodes = {tail.file.inode for tail in self.tails} | {current and current.inode}
        return [f for f in files if f.inode not in inodes and f.path not in self._others]

    def _homes(self, mark: Mark, files: list[Neighbour]) -> list[Neighbour]:
        """The files that may hold what `mark` has read: itself renamed, then copies of it."""
        stem = self._path.name.partition(".")[0]
        renamed = [file for file in files if file.inode == mark["inode"]]
        newer = (f for f in files if f.modified >= mark["modified"] and f not in renamed)
        return renamed + [file for file in newer if file.path.name.startswith(stem)]

    def _later(self, mark: Mark, home: Path | None, files: list[Neighbour]) -> list[Neighbour]:
        """The files written after `mark` that are named as rotated ones are, or as `home` is."""
        numbered = re.compile(re.escape(self._path.name) + rf"[._-]\d[\d._T-]*{PACKED}?")
        shape = _shape(home) if home and _shape(home) != _shape(self._path) else None
        newer = (file for file in files if file.modified > mark["modified"] and file.path != home)
        return [f for f in newer if numbered.fullmatch(f.path.name) or _shape(f.path) == shape]


def inode_at(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_ino
    return None


def neighbours(path: Path) -> list[Neighbour]:
    """The other files in the folder of `path` or of its target, least recently changed first."""
    found = {}
    for folder in {path.parent.resolve(), path.resolve().parent}:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # rotation may be going on right now
                    if entry.is_file(follow_symlinks=False) and entry.name != path.name:
                        stat = entry.stat()
                        found[entry.path] = Neighbour(stat.st_mtime_ns, Path(entry), stat.st_ino)
    # An archive whose original is still there is not complete yet.
    unfinished = {name for name in found if _unpacked(name) != name and _unpacked(name) in found}
    return sorted(found[name] for name in found.keys() - unfinished)


def _unpacked(name: str) -> str:
    return re.sub(f"{PACKED}$", "", name)


def _shape(path: Path) -> str:
    return re.sub(r"\d+", "0", _unpacked(path.name))
