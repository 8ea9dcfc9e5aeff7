"""The files that rotation has taken from a followed path, kept open until each is finished."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ablstream.errors import InputError, SourceError
from ablstream.sources.files.chunks import OpenFile
from ablstream.sources.files.ledger import Mark
from ablstream.sources.files.rotated_files import (
    RotatedFile,
    is_backup,
    neighbours,
    possible_homes,
    rotated_since,
)
from ablstream.sources.files.tail import FollowedPath, Tail
from ablstream.sources.formats.reading import naming
from ablstream.text.batch import Batch

logger = logging.getLogger(__name__)


class Unsettled(Exception):
    """Files are being moved about right now, so the search has to be made again."""


class RotatedFiles:
    """One search serves a rotation just seen and any number of them while no daemon ran."""

    def __init__(self, followed: FollowedPath) -> None:
        self.tails: list[Tail] = []
        self._followed = followed
        self._searched: tuple[Mark, set[int]] | None = None

    def drain(self, successor_has_text: bool) -> Iterator[Batch]:
        for tail in list(self.tails):
            if tail.is_abandoned(successor_has_text):
                tail.file.growing = False
            try:
                with naming(str(tail.file.path)):
                    yield from tail.drain()
            except (InputError, SourceError) as error:
                logger.warning("A rotated file is left unread: %s", error)
                tail.ended = True
            if tail.ended:
                self.tails.remove(tail)
                tail.file.close()

    def search(self, current: OpenFile | None, rewritten: bool) -> bool:
        """Queue what came before `current`. Returns whether the last file read was rotated away.

        `rewritten` says that the file at the path was seen to lose what had been read from it.
        """
        marks, queued = self._followed.marks(), len(self.tails)
        if not marks:
            return False
        last, files = marks[-1], neighbours(self._followed.path)
        free = self._not_open(files, current)
        if self._searched is None and len(marks) > 1:  # its writer may have gone on with it
            self._queue_rest(marks[-2], [file for file in free if file.inode == marks[-2]["inode"]])
        rotated = self._queue_since(last, files, current, rewritten)
        found = self._suspects(last, files)
        moved = self._followed.inode() != (current and current.inode)
        if moved or found != self._suspects(last, neighbours(self._followed.path)):
            while len(self.tails) > queued:
                self.tails.pop().file.close()
            raise Unsettled
        self._searched = last, {inode for _, inode in found}
        return rotated

    def check_no_more(self, current: OpenFile) -> None:
        """Raise if the path was rotated again between the search and the reading of `current`."""
        if self._searched and all(tail.file is not current for tail in self.tails):
            (last, known), path = self._searched, self._followed.path
            files = rotated_since(last, path, None, self._not_open(neighbours(path), current))
            if any(file.inode not in known for file in files):
                raise Unsettled

    def _queue_since(
        self, last: Mark, files: list[RotatedFile], current: OpenFile | None, rewritten: bool
    ) -> bool:
        path = self._followed.path
        if tail := next((tail for tail in self.tails if tail.file.inode == last["inode"]), None):
            home = next((file.path for file in files if file.inode == last["inode"]), None)
        else:
            homes = possible_homes(last, path, self._not_open(files, current))
            if homes and not rewritten and current and self._continues(current, last):
                homes = [file for file in homes if file.inode == last["inode"]]
                if not homes:
                    return False
            tail = self._queue_rest(last, homes)
            home = tail.file.path if tail else None
        rotated = bool(tail and tail.file.status().st_nlink and not (home and is_backup(home)))
        if tail and not rotated:
            tail.file.growing = False  # its mark may pass to the file that replaces it
        for missed in rotated_since(last, path, home, self._not_open(files, current)):
            with suppress(FileNotFoundError):
                file = self._followed.open(missed.path, growing=False)
                self.tails.append(Tail(file, self._followed.read_missed(file)))
        return rotated

    def _suspects(self, last: Mark, files: list[RotatedFile]) -> set[tuple[Path, int]]:
        return {
            (file.path, file.inode) for file in possible_homes(last, self._followed.path, files)
        }

    def _not_open(self, files: list[RotatedFile], current: OpenFile | None) -> list[RotatedFile]:
        inodes = {tail.file.inode for tail in self.tails} | {current and current.inode}
        others = self._followed.other_sources
        return [file for file in files if file.inode not in inodes and file.path not in others]

    def _queue_rest(self, mark: Mark, homes: list[RotatedFile]) -> Tail | None:
        """Queue the rest of the first of `homes` that begins with what `mark` has read."""
        for home in homes:
            with suppress(OSError):
                file = self._followed.open(home.path, growing=home.inode == mark["inode"])
                if self._continues(file, mark):
                    self.tails.append(Tail(file, self._followed.read_rest(file, mark)))
                    return self.tails[-1]
                file.close()
        return None

    def _continues(self, file: OpenFile, mark: Mark) -> bool:
        with suppress(InputError):
            return self._followed.examine(file).continued([mark]) is not None
        return False
