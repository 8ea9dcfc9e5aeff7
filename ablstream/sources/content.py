"""Know a file by its content, and read on from where a mark says that reading stopped."""

import hashlib
import secrets
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ablstream.config import Settings
from ablstream.errors import SourceError
from ablstream.sources.chunks import Chunks, OpenFile, Rewritten
from ablstream.sources.layout import choose_layout, decode_blocks
from ablstream.sources.ledger import (
    OPENING_LINES,
    Ledger,
    Mark,
    digest_of,
    fingerprints,
    shared_lines,
)
from ablstream.sources.lines import GZIP_MAGIC, HEAD_BYTES, after, line_blocks, take_head
from ablstream.text.batch import Batch

_EARLIER_READINGS = 16


class Claim(NamedTuple):
    """Where and as which in order a file is being read."""

    path: bytes
    order: int
    followed: bool


class _Progress:
    """The length, digest and opening of the content so far."""

    def __init__(self) -> None:
        self.length = 0
        self.opening: list[int] = []
        self._hash = hashlib.sha256()

    def add(self, data: bytes) -> None:
        self.length += len(data)
        self._hash.update(data)
        if len(self.opening) < OPENING_LINES:
            self.opening = self.opening + fingerprints(data, OPENING_LINES - len(self.opening))

    def digest(self, more: bytes = b"") -> bytes:
        whole = self._hash.copy()
        whole.update(more)
        return whole.digest()[:16]


class Content:
    """The records of a regular file. Creating it raises InputError if they cannot be read.

    `name` tells the format. A `live` file is read by a daemon, which a few bad lines must not end.
    """

    def __init__(self, file: OpenFile, name: str, settings: Settings, *, live: bool) -> None:
        self._file = file
        self._encoding = settings.encoding
        self._live = live
        head, _ = take_head(self._preview())
        if file.growing:
            head = head[: head.rfind(b"\n") + 1]
        self.is_blank = not head.strip() and len(head) < HEAD_BYTES
        self.layout = choose_layout(b"" if self.is_blank else head, name, settings, live)
        self._field = digest_of(self.layout.field.encode(errors="replace"))
        self._opening = fingerprints(head[self.layout.start :], 8 * OPENING_LINES)

    def check_whole(self) -> None:
        """Read a gzip file through, as only its end tells whether all of it is sound."""
        if next(self._file.preview(), b"").startswith(GZIP_MAGIC):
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
        here = [mark for mark in marks if mark["path"] == path and mark["field"] == self._field]
        for mark in [*self._of_same_start(marks), *here]:
            shared = set(shared_lines(mark["opening"], self._opening))
            # A log may well begin with the same few utterances again.
            if len(shared) >= (8 if self._live else 1):
                raise SourceError(
                    f"was edited or shortened within the {mark['records']:,} records already "
                    "learned from it, so what is new cannot be told from what is not; put the new "
                    "lines in a file of their own, or learn into a new --state"
                )

    def read_on(
        self, ledger: Ledger, mark: Mark | None, claim: Claim | None
    ) -> Iterator[Batch | None]:
        """The batches that follow `mark`, with their positions, and None at each pause.

        Without a `claim`, the mark moves on but stays that of the place where it was made.
        """
        progress = _Progress()
        blocks = after(self.layout.start, line_blocks(self._file.read(), self._encoding))
        records = self.layout.records_above
        known: dict = {"id": secrets.token_hex(8), "field": self._field, "earlier": []}
        if mark:
            rest, repeats_line = yield from _pass_over(blocks, mark, progress)
            blocks = chain([rest] if rest else [], blocks)
            records = mark["records"] - repeats_line
            earlier = [*mark["earlier"], (mark["length"], mark["digest"])]
            known = {**mark, "earlier": earlier[-_EARLIER_READINGS:]}
        for decoded in decode_blocks(blocks, self.layout):
            if decoded is None:
                yield None
                continue
            batch, data = decoded
            progress.add(data)
            first, records = records + 1, records + len(batch.texts)
            moved = known | (self.place(claim) if claim else {})
            moved |= {"opening": progress.opening, "length": progress.length, "records": records}
            moved |= {"digest": progress.digest(), "mid_line": not data.endswith(b"\n")}
            # Blank lines alone would make a mark that any file might continue.
            positions = ledger.record(Mark(**moved)) if progress.opening else {}  # type: ignore[typeddict-item]
            yield replace(
                batch, positions=positions, origin=str(self._file.path), first_record=first
            )

    def place(self, claim: Claim) -> dict:
        """The part of a mark that helps to find its file again after a rotation."""
        modified = self._file.status().st_mtime_ns
        return {**claim._asdict(), "inode": self._file.inode, "modified": modified}

    def _preview(self) -> Chunks:
        return line_blocks(self._file.preview(), self._encoding, unfinished=self._file.growing)

    def _of_same_start(self, marks: Iterable[Mark]) -> list[Mark]:
        first = self._opening[:1]
        return [
            mark
            for mark in marks
            if mark["field"] == self._field
            # A first line that had no end yet may have grown since.
            and (mark["opening"][:1] == first or (mark["mid_line"] and len(mark["opening"]) == 1))
        ]

    def _digests(self, lengths: Iterable[int]) -> dict[int, bytes]:
        """The digest of the content up to each of the `lengths` that it reaches."""
        wanted = sorted(set(lengths), reverse=True)
        digests, progress = {}, _Progress()
        for block in after(self.layout.start, self._preview()) if wanted else ():
            block = block if block.endswith(b"\n") else block + b"\n"
            while wanted and wanted[-1] <= progress.length + len(block):
                length = wanted.pop()
                digests[length] = progress.digest(block[: length - progress.length])
            if not wanted:
                break
            progress.add(block)
        return digests


def _pass_over(
    blocks: Chunks, mark: Mark, progress: _Progress
) -> Generator[None, None, tuple[bytes, bool]]:
    """Skip what `mark` covers. Returns the rest of that block, and whether it repeats a line.

    A last line that was read without its end, and has grown since, is read again whole.
    """
    for block in blocks:
        cut = mark["length"] - progress.length
        if not block:
            yield None
        elif len(block) < cut:
            progress.add(block)
        elif progress.digest(block[:cut]) != mark["digest"]:
            raise Rewritten("was rewritten while it was being read")
        else:
            grown = mark["mid_line"] and block[cut : cut + 1] not in (b"\n", b"")
            cut = block.rfind(b"\n", 0, cut) + 1 if grown else cut + mark["mid_line"]
            progress.add(block[:cut])
            return block[cut:], grown
    return b"", False
