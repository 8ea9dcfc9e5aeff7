"""Follow a path through rotations, finishing each file before the next."""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files.content import Content, Steps
from ablstream.sources.files.ledger import Ledger, Mark, path_digest
from ablstream.sources.files.open_file import POLL_SECONDS, OpenFile, Rewritten
from ablstream.sources.files.rotation import Neighbour, homes, inode_at, later, neighbours
from ablstream.sources.formats.reading import naming
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

# Writers go on with a renamed file until they are told to reopen it.
LINGER_SECONDS, LAST_LINE_SECONDS = 60.0, 2.0
_BACKUPS = ("~", ".bak", ".orig")  # editors move a file aside to write it anew: no rotation


class Unsettled(Exception):
    """Files are being moved about right now, so the search has to be made again."""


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


class Follower:
    """One search serves a rotation just seen and any number of them while no daemon ran."""

    def __init__(self, path: Path, settings: Settings, ledger: Ledger, stop: Event) -> None:
        self.path, self._settings, self._ledger, self._stop = path, settings, ledger, stop
        others = [p for p in map(Path, settings.source) if path_digest(p) != path_digest(path)]
        self._others = {each.resolve() for each in others}
        self._followed = {path_digest(each) for each in (path, *others)}
        self._current: Tail | None = None  # the file at the path
        self._tails: list[Tail] = []  # those that were rotated away
        self._searched: tuple[Mark, set[int]] | None = None
        self._rewritten = self._missing = False

    def look(self, may_open: bool) -> Iterator[Batch]:
        """What can be read now."""
        if may_open and not self._current:
            self._open()
        current = self._current
        yield from self._drain_tails(current is not None and current.file.status().st_size > 0)
        if current:
            replaced = inode_at(self.path) != current.file.inode
            yield from current.drain()
            if replaced:
                current.active_at, self._current = time.monotonic(), None
                self._tails.append(current)

    def start_over(self, cause: Exception) -> None:
        """Have the next look open the path again."""
        if self._current:
            self._current.file.close()
        self._current, self._missing = None, False
        self._rewritten |= isinstance(cause, Rewritten)

    def unread(self) -> int:
        return sum(file.unread() for file in self._open_files())

    def close(self) -> None:
        for file in self._open_files():
            file.close()

    def _drain_tails(self, successor_has_text: bool) -> Iterator[Batch]:
        for tail in list(self._tails):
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
                self._tails.remove(tail)
                file.close()

    def _open(self) -> None:
        inode, was_missing = inode_at(self.path), self._missing
        self._missing = inode is None
        if back := self._tail_of(inode):
            self._tails.remove(back)
            self._current = back
        elif inode is not None:
            file = OpenFile(self.path, self._stop, growing=True)
            self._current = Tail(file, iter(()))  # from here on it is closed on a failure
            self._current.steps = self._read(file, self._search(file))
            self._rewritten = False
        elif not was_missing:
            self._search(None)
            # No problem: its writer may start later, even wait for this daemon to be ready.
            log.warning("%s does not exist; waiting for it", self.path)

    def _read(self, file: OpenFile, rotated: bool) -> Steps:
        """Read the file at the path. After a rotation it is new, whatever it repeats."""
        opened, emptied = time.monotonic(), False
        while (content := self._examine(file)).is_blank:
            if not file.growing:
                return
            if file.status().st_size == 0:  # a mere save empties it only for an instant
                emptied = time.monotonic() - opened > POLL_SECONDS / 2
            yield None
        if self._searched and self._current and self._current.file is file:
            searched, known = self._searched
            files = later(self.path, searched, None, self._not_open(neighbours(self.path)))
            if any(each.inode not in known for each in files):  # rotated again since the search
                raise Unsettled
        ledger = self._ledger
        last = [] if rotated else ledger.marks(self.path)[-1:]
        # A log may begin as its earlier files did, or as another log does.
        others = [m for m in ledger.marks() if not (m["followed"] and m["path"] in self._followed)]
        claim = ledger.claim(self.path, followed=True)
        mark = None if emptied else content.continued(last) or content.continued(others)
        if mark:
            if mark["path"] != claim["path"]:  # the other path keeps a mark of its own
                mark = {**mark, "id": secrets.token_hex(8)}
            mark = content.placed(mark, claim)
            yield Batch([], positions=ledger.record(mark))
        elif not emptied and not rotated:
            content.refuse_edit(last + others, claim["path"])
        yield from content.read_on(ledger, mark, claim)

    def _search(self, current: OpenFile | None) -> bool:
        """Queue what came before `current`. Returns whether the last file read was rotated away."""
        path, marks, queued = self.path, self._ledger.marks(self.path), len(self._tails)
        if not marks:
            return False
        last, files = marks[-1], neighbours(path)
        if self._searched is None and len(marks) > 1:  # its writer may have gone on with it
            renamed = [file for file in self._not_open(files) if file.inode == marks[-2]["inode"]]
            self._queue_rest(marks[-2], renamed)
        rotated = self._queue_since(last, files, current)
        found = {file[1:] for file in homes(path, last, files)}
        now = {file[1:] for file in homes(path, last, neighbours(path))}
        if found != now or inode_at(path) != (current and current.inode):
            while len(self._tails) > queued:
                self._tails.pop().file.close()
            raise Unsettled
        self._searched = last, {inode for _, inode in found}
        return rotated

    def _queue_since(self, last: Mark, files: list[Neighbour], current: OpenFile | None) -> bool:
        if tail := self._tail_of(last["inode"]):
            home = next((file.path for file in files if file.inode == last["inode"]), None)
        else:
            found = homes(self.path, last, self._not_open(files))
            if found and not self._rewritten and current and self._continued(current, last):
                found = [file for file in found if file.inode == last["inode"]]
                if not found:
                    return False
            tail = self._queue_rest(last, found)
            home = tail.file.path if tail else None
        rotated = bool(tail and tail.file.status().st_nlink and not str(home).endswith(_BACKUPS))
        if tail and not rotated:
            tail.file.growing = False  # its mark may pass to the file that replaces it
        for missed in later(self.path, last, home, self._not_open(files)):
            with suppress(FileNotFoundError):
                file = OpenFile(missed.path, self._stop)
                self._tails.append(Tail(file, self._read_missed(file)))
        return rotated

    def _queue_rest(self, mark: Mark, files: list[Neighbour]) -> Tail | None:
        """Queue the rest of the first of `files` that begins with what `mark` has read."""
        for home in files:
            with suppress(OSError):
                file = OpenFile(home.path, self._stop, growing=home.inode == mark["inode"])
                if content := self._continued(file, mark):
                    self._tails.append(Tail(file, content.read_on(self._ledger, mark, None)))
                    return self._tails[-1]
                file.close()
        return None

    def _read_missed(self, file: OpenFile) -> Steps:
        """Read a file that came and was rotated away without being seen at the path."""
        content, ledger = self._examine(file), self._ledger
        content.check_whole(is_new=False)
        if not (mark := content.continued(ledger.marks())):
            content.refuse_edit(ledger.marks(), path_digest(self.path))
        yield from content.read_on(ledger, mark, None if mark else ledger.claim(self.path, True))

    def _continued(self, file: OpenFile, mark: Mark) -> Content | None:
        with suppress(InputError):
            return content if (content := self._examine(file)).continued([mark]) else None
        return None

    def _examine(self, file: OpenFile) -> Content:
        return Content(file, self.path.name, self._settings, live=True)

    def _tail_of(self, inode: int | None) -> Tail | None:
        return next((tail for tail in self._tails if tail.file.inode == inode), None)

    def _open_files(self) -> list[OpenFile]:
        return [tail.file for tail in (*self._tails, self._current) if tail]

    def _not_open(self, files: list[Neighbour]) -> list[Neighbour]:
        inodes = {file.inode for file in self._open_files()}
        return [f for f in files if f.inode not in inodes and f.path not in self._others]
