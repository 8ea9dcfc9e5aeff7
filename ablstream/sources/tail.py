"""One file of a followed path: the current one, or one that rotation has moved aside."""

import secrets
import time
from collections.abc import Callable, Iterator
from typing import Any

from ablstream.sources.chunks import POLL_SECONDS, OpenFile
from ablstream.sources.content import Claim, Content
from ablstream.sources.ledger import Ledger, Mark
from ablstream.text.batch import Batch

Steps = Iterator[Batch | None]

# Writers go on with a renamed file until they are told to reopen it.
LINGER_SECONDS = 60.0
LAST_LINE_SECONDS = 2.0


class Tail:
    """An open file with the steps that read it. None among them is a pause."""

    def __init__(self, file: OpenFile, steps: Steps) -> None:
        self.file = file
        self.ended = False
        self._steps = steps
        self._active = time.monotonic()

    def drain(self) -> Iterator[Batch]:
        """What can be read now."""
        for batch in self._steps:
            if batch is None:
                return
            yield batch
            self._active = time.monotonic()
        self.ended = True

    def moved_aside(self) -> None:
        self._active = time.monotonic()

    def is_abandoned(self, successor_has_text: bool) -> bool:
        """Whether writers have left this renamed file, so that its last line is complete."""
        patience = LAST_LINE_SECONDS if self.file.ends_mid_line() else LINGER_SECONDS
        quiet = time.monotonic() - self._active > patience
        return self.file.status().st_nlink == 0 or (successor_has_text and quiet)


def read_current(
    file: OpenFile, examine: Callable[[], Content], ledger: Ledger, claim: Claim, rotated: bool
) -> Steps:
    """Read the file at a followed path. After a rotation it is new, whatever it repeats."""
    opened, emptied = time.monotonic(), False
    while (content := examine()).is_blank:
        if not file.growing:
            return
        size = file.status().st_size
        yield None
        while file.growing and file.status().st_size == size == 0:
            # A file that is merely being saved again is empty for an instant only.
            emptied = time.monotonic() - opened > POLL_SECONDS
            yield None
    last = [] if rotated else ledger.at(claim.path)[-1:]
    elsewhere = [mark for mark in ledger.marks() if mark["path"] != claim.path]
    mark = None if emptied else content.continued(last) or content.continued(elsewhere)
    if mark:
        place: Any = content.place(claim)
        if mark["path"] != claim.path:
            # The other path may be followed too, so it keeps its own mark.
            place["id"] = secrets.token_hex(8)
        mark = mark | place
        yield Batch([], positions=ledger.record(mark))
    elif not emptied and not rotated:
        content.refuse_edit(last + elsewhere, claim.path)
    yield from content.read_on(ledger, mark, claim)


def read_missed(examine: Callable[[], Content], ledger: Ledger, claim: Claim) -> Steps:
    """Read a file that came and was rotated away without being seen at the followed path."""
    content = examine()
    content.check_whole()
    mark: Mark | None = content.continued(ledger.marks())
    if not mark:
        content.refuse_edit(ledger.marks(), claim.path)
    yield from content.read_on(ledger, mark, None if mark else claim)
