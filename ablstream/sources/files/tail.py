"""Read one file of a followed path: the current one, or one that rotation has moved aside."""

import secrets
import stat
import time
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from threading import Event

from ablstream.config import Settings
from ablstream.sources.files.chunks import POLL_SECONDS, OpenFile
from ablstream.sources.files.content import Content
from ablstream.sources.files.ledger import Claim, Ledger, Mark, path_digest
from ablstream.sources.files.resume import placed, read_on
from ablstream.text.batch import Batch

Steps = Iterator[Batch | None]  # None is a pause

# Writers go on with a renamed file until they are told to reopen it.
LINGER_SECONDS = 60.0
LAST_LINE_SECONDS = 2.0


class Tail:
    """An open file with the steps that read it."""

    def __init__(self, file: OpenFile, steps: Steps) -> None:
        self.file = file
        self.steps = steps
        self.ended = False
        self.active_at = time.monotonic()

    def drain(self) -> Iterator[Batch]:
        """What can be read now."""
        for batch in self.steps:
            if batch is None:
                return
            yield batch
            self.active_at = time.monotonic()
        self.ended = True

    def is_abandoned(self, successor_has_text: bool) -> bool:
        """Whether writers have left this renamed file, so that its last line is complete."""
        patience = LAST_LINE_SECONDS if self.file.ends_mid_line() else LINGER_SECONDS
        quiet = time.monotonic() - self.active_at > patience
        return self.file.status().st_nlink == 0 or (successor_has_text and quiet)


class FollowedPath:
    """Decides, for each file that is or was at the path, which of its records are new."""

    def __init__(self, path: Path, settings: Settings, ledger: Ledger, stop: Event) -> None:
        self.path = path
        self._digest = path_digest(path)
        others = [Path(spec) for spec in settings.source if path_digest(Path(spec)) != self._digest]
        self.other_sources = {other.resolve() for other in others}
        self._followed_digests = {self._digest, *map(path_digest, others)}
        self._settings = settings
        self._ledger = ledger
        self._stop = stop

    def marks(self) -> list[Mark]:
        return self._ledger.at(self._digest)

    def inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return None

    def is_special(self) -> bool:
        """Whether something other than a regular file is at the path, such as a pipe."""
        try:
            return not stat.S_ISREG(self.path.stat().st_mode)
        except FileNotFoundError:
            return False

    def open(self, path: Path, *, growing: bool) -> OpenFile:
        return OpenFile(path, self._stop, growing=growing)

    def examine(self, file: OpenFile) -> Content:
        return Content(file, self.path.name, self._settings, live=True)

    def read_current(
        self, file: OpenFile, rotated: bool, check: Callable[[OpenFile], None]
    ) -> Steps:
        """Read the file at the path. After a rotation it is new, whatever it repeats.

        `check` is called once the file has text, before any of it is read.
        """
        content, emptied = yield from self._await_text(file)
        if content.is_blank:
            return
        check(file)
        last = [] if rotated else self.marks()[-1:]
        # A log may begin as its earlier files did, or as another log does.
        others = [
            mark
            for mark in self._ledger.marks()
            if not (mark["followed"] and mark["path"] in self._followed_digests)
        ]
        claim = self._claim()
        mark = None if emptied else content.continued(last) or content.continued(others)
        if mark:
            if mark["path"] != self._digest:  # the other path keeps a mark of its own
                mark = {**mark, "id": secrets.token_hex(8)}
            mark = placed(mark, file, claim)
            yield Batch([], positions=self._ledger.record(mark))
        elif not emptied and not rotated:
            content.refuse_edit(last + others, self._digest)
        yield from read_on(content, self._ledger, mark, claim)

    def read_rest(self, file: OpenFile, mark: Mark) -> Steps:
        """Read what follows `mark` in a file that was rotated away."""
        yield from read_on(self.examine(file), self._ledger, mark, None)

    def read_missed(self, file: OpenFile) -> Steps:
        """Read a file that came and was rotated away without being seen at the path."""
        content = self.examine(file)
        content.check_whole(is_new=False)
        mark = content.continued(self._ledger.marks())
        if not mark:
            content.refuse_edit(self._ledger.marks(), self._digest)
        yield from read_on(content, self._ledger, mark, None if mark else self._claim())

    def _await_text(self, file: OpenFile) -> Generator[None, None, tuple[Content, bool]]:
        """Also returns whether the file stood empty: a mere save empties it only for an instant."""
        opened, emptied = time.monotonic(), False
        while (content := self.examine(file)).is_blank and file.growing:
            if file.status().st_size == 0:
                emptied = time.monotonic() - opened > POLL_SECONDS / 2
            yield None
        return content, emptied

    def _claim(self) -> Claim:
        return Claim(self._digest, self._ledger.next_order(), followed=True)
