"""Know a file by its content: new, grown, an earlier copy, or edited."""

from collections import deque
from collections.abc import Iterable

from ablstream.config import Settings
from ablstream.errors import SourceError
from ablstream.sources.files.chunks import Chunks, OpenFile
from ablstream.sources.files.ledger import (
    OPENING_LINES,
    Mark,
    Progress,
    digest_of,
    fingerprints,
    shared_lines,
)
from ablstream.sources.formats.layout import choose_layout
from ablstream.sources.formats.lines import GZIP_MAGIC, HEAD_BYTES, after, line_blocks, take_head


class Content:
    """The records of a regular file. Creating it raises InputError if they cannot be read.

    `name` tells the format. A `live` file is read by a daemon, which a few bad lines must not end.
    """

    def __init__(self, file: OpenFile, name: str, settings: Settings, *, live: bool) -> None:
        self.file = file
        self._encoding = settings.encoding
        self._live = live
        head, _ = take_head(self._preview())
        if file.growing:
            head = head[: head.rfind(b"\n") + 1]
        self.is_blank = not head.strip() and len(head) < HEAD_BYTES
        self.layout = choose_layout(b"" if self.is_blank else head, name, settings, live)
        self.field = digest_of(self.layout.field.encode(errors="replace"))
        self._opening = fingerprints(head[self.layout.start :], 8 * OPENING_LINES)
        self.has_records = bool(self._opening) or len(head) >= HEAD_BYTES

    def blocks(self) -> Chunks:
        """The lines below any header, for as long as the file grows."""
        return after(self.layout.start, line_blocks(self.file.read(), self._encoding))

    def check_whole(self) -> None:
        """Read a gzip file through, as only its end tells whether all of it is sound."""
        if next(self.file.preview(), b"").startswith(GZIP_MAGIC):
            deque(self._preview(), maxlen=0)

    def continued(self, marks: Iterable[Mark]) -> Mark | None:
        """The longest of `marks` whose content this file begins with."""
        marks = self._of_same_start(marks)
        digests = self._digests(mark["length"] for mark in marks)
        matches = [mark for mark in marks if digests.get(mark["length"]) == mark["digest"]]
        return max(matches, key=lambda mark: (mark["length"], mark["order"]), default=None)

    def is_earlier_copy(self, marks: Iterable[Mark]) -> bool:
        """Whether this is all that a known file held at an earlier reading."""
        ends = [end for mark in self._of_same_start(marks) for end in mark["earlier"]]
        # One more byte is only the line end that a last line lacked.
        digests = self._digests(length + more for length, _ in ends for more in (0, 2))
        return any(digests.get(at) == digest and at + 2 not in digests for at, digest in ends)

    def refuse_edit(self, marks: list[Mark], path: bytes) -> None:
        """Raise if this file, which continues none of `marks`, is one of them after an edit."""
        here = [mark for mark in marks if mark["path"] == path and mark["field"] == self.field]
        for mark in [*self._of_same_start(marks), *here]:
            shared = set(shared_lines(mark["opening"], self._opening))
            # A log may well begin with the same few utterances again.
            if len(shared) >= (8 if self._live else 1):
                raise SourceError(
                    f"was edited or shortened within the {mark['records']:,} records already "
                    "learned from it, so what is new cannot be told from what is not; put the new "
                    "lines in a file of their own, or learn into a new --state"
                )

    def _preview(self) -> Chunks:
        return line_blocks(self.file.preview(), self._encoding, unfinished=self.file.growing)

    def _of_same_start(self, marks: Iterable[Mark]) -> list[Mark]:
        first = self._opening[:1]
        return [
            mark
            for mark in marks
            if mark["field"] == self.field
            # A first line that had no end yet may have grown since.
            and (mark["opening"][:1] == first or (mark["mid_line"] and len(mark["opening"]) == 1))
        ]

    def _digests(self, lengths: Iterable[int]) -> dict[int, bytes]:
        """The digest of the content up to each of the `lengths` that it reaches."""
        wanted = sorted(set(lengths), reverse=True)
        digests, progress = {}, Progress()
        for block in after(self.layout.start, self._preview()) if wanted else ():
            block = block if block.endswith(b"\n") else block + b"\n"
            while wanted and wanted[-1] <= progress.length + len(block):
                length = wanted.pop()
                digests[length] = progress.digest(block[: length - progress.length])
            if not wanted:
                break
            progress.add(block)
        return digests
