"""Know a file by its content (new, grown, an earlier copy, or edited), and read what is new."""

import secrets
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, takewhile
from tempfile import TemporaryFile
from typing import IO

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.files.ledger import Ledger, Mark, Progress, digest_of, fingerprints, shared
from ablstream.sources.files.open_file import OpenFile, Rewritten, Stopped
from ablstream.sources.formats.chats import marked
from ablstream.sources.formats.checks import decodable, selecting
from ablstream.sources.formats.layout import Door, choose_layout, decode_blocks
from ablstream.sources.formats.lines import Chunks, after, chunks_of, take_head
from ablstream.sources.formats.reading import Input
from ablstream.sources.formats.utterances import Picker
from ablstream.text.batch import Batch

Steps = Iterator[Batch | None]  # None is a pause

_EARLIER_READINGS = 16
_COMPARED_LINES = 512  # more than a mark keeps, as an edit may have put lines before those


class Content:
    """The records of a regular file. Creating it raises InputError if they cannot be read.

    `name` tells the format. A `live` file is read by a daemon, which a few bad lines must not end.
    """

    def __init__(self, file: OpenFile, name: str, settings: Settings, *, live: bool) -> None:
        self._file, self._name, self._picker, self._live = file, name, Picker(settings), live
        self._converted: IO[bytes] | None = None
        door: Door = "live" if live else "whole"
        self._input = Input(name, self._picker, door, file.growing)
        head, _ = take_head(self._input.blocks(file.read(preview=True)))
        head = head[: head.rfind(b"\n") + 1] if file.growing else head
        self.is_blank = not head.strip() and len(head) < BATCH_BYTES
        head = b"" if self.is_blank else head
        self._layout = choose_layout(head, self._input.kind, self._picker, door)
        # What was read whole is not read again for a part of each line.
        reading = [self._layout.field, *sorted(settings.where)]
        self._fields = [
            digest_of("\n".join(filter(None, each)).encode(errors="replace"))
            for each in ([*reading, settings.line_pattern], reading)
        ]
        self._opening = fingerprints(head[self._layout.start :], _COMPARED_LINES)
        self.has_records = bool(self._opening) or len(head) >= BATCH_BYTES

    def check_whole(self, is_new: bool) -> None:
        """Read the file through, so that nothing is stored of one that is then refused."""
        if self._input.kind == "members":  # too slow to be converted twice
            converted = TemporaryFile()  # noqa: SIM115
            converted.writelines(self._blocks())
            self._converted = converted
        else:
            deque(decodable(self._blocks()) if is_new else self._blocks(), maxlen=0)
        if is_new and (self._picker.conditions or self._picker.pattern):
            any(any(batch.texts) for batch in selecting(self._batches(), self._picker))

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
        here = [mark for mark in marks if mark["path"] == path and mark["field"] in self._fields]
        for mark in [] if self._undecoded(marks) else [*self._of_same_start(marks), *here]:
            # A log may well begin with the same few utterances again.
            if len(set(shared(mark["opening"], self._opening))) >= (8 if self._live else 1):
                raise SourceError(
                    f"was edited or shortened within the {mark['records']:,} records already "
                    "learned from it, so what is new cannot be told from what is not; put the new "
                    "lines in a file of their own, or learn into a new --state"
                )

    def read_on(self, ledger: Ledger, mark: Mark | None, claim: Mark | None) -> Steps:
        """The batches that follow `mark`, with their positions.

        Without a `claim`, the mark moves on but still belongs to the place where it was made.
        """
        progress, blocks = Progress(), self._blocks(preview=False)
        if mark:
            blocks, repeats_line = yield from _pass_over(blocks, mark, progress)
            earlier = [*mark["earlier"], (mark["length"], mark["digest"])][-_EARLIER_READINGS:]
            mark = {**mark, "earlier": earlier, "records": mark["records"] - repeats_line}
        else:
            mark = Mark(id=secrets.token_hex(8), records=self._layout.records_above, earlier=[])
        before, lost = self._undecoded(ledger.marks()) or (None, set())
        for decoded in decode_blocks(blocks, self._layout):
            if decoded is None:
                yield None
                continue
            batch, first = self._picker.pick(decoded[0]), mark["records"] + 1
            progress.add(decoded[1])
            mark = {
                **(self.placed(mark, claim) if claim else mark),
                "field": self._fields[0],
                "opening": progress.opening,
                "length": progress.length,
                "digest": progress.digest(),
                "mid_line": not decoded[1].endswith(b"\n"),
                "records": mark["records"] + len(batch.texts),
            }
            # Blank lines alone would make a mark that any file might continue.
            positions = ledger.record(mark) if progress.opening else {}
            if before:  # only what that reading could not decode is new in its part
                numbered = enumerate(batch.texts, first)
                batch.texts[:] = [
                    t if n > before["records"] or n in lost else marked("", t) for n, t in numbered
                ]
                if mark["records"] >= before["records"]:
                    positions, before = positions | ledger.drop(before), None
            origin = str(self._file.path)
            yield replace(batch, positions=positions, origin=origin, first_record=first)

    def placed(self, mark: Mark, claim: Mark) -> Mark:
        return {**mark, **claim, "inode": self._file.inode, "modified": self._file.modified}

    def _blocks(self, preview: bool = True) -> Chunks:
        """The lines below any header."""
        if spool := self._converted:
            yield from (chunk + spool.readline() for chunk in chunks_of(spool))
            return
        chunks, is_whole = self._file.read(preview), self._input.kind == "members"
        blocks = self._input.blocks(takewhile(bool, chunks) if is_whole else chunks)
        for block in after(self._layout.start, blocks):
            if self._file.stop.is_set():
                raise Stopped
            yield block
        for chunk in chunks:  # an archive or a workbook grows only by being written anew
            if chunk:
                raise Rewritten
            yield chunk

    def _batches(self) -> Iterator[Batch]:
        decoded = filter(None, decode_blocks(self._blocks(), self._layout))
        return (self._picker.pick(records) for records, _ in decoded)

    def _undecoded(self, marks: list[Mark]) -> tuple[Mark, set[int]] | None:
        """A reading of this file as UTF-8 that rejected records, and their numbers."""
        if self._picker.settings.encoding != "utf-8":
            with suppress(InputError):
                settings = replace(self._picker.settings, encoding="utf-8")
                before = Content(self._file, self._name, settings, live=True)
                mark, first, lost = before.continued(marks), 1 + before._layout.records_above, set()
                for batch in before._batches() if mark else ():
                    lost |= {first + r.record for r in batch.rejections if r[1] == "invalid_utf8"}
                    first += len(batch.texts)
                if mark and min(lost, default=first) <= mark["records"]:
                    return mark, lost
        return None

    def _of_same_start(self, marks: Iterable[Mark]) -> list[Mark]:
        first = self._opening[:1]
        return [
            mark
            for mark in marks
            if mark["field"] in self._fields
            # A first line that had no end yet may have grown since.
            and (mark["opening"][:1] == first or (mark["mid_line"] and len(mark["opening"]) == 1))
        ]

    def _digests(self, lengths: Iterable[int]) -> dict[int, bytes]:
        """The digest of the content up to each of the `lengths` that it reaches."""
        wanted = sorted(set(lengths), reverse=True)
        digests, progress, blocks = {}, Progress(), self._blocks()
        while wanted and (block := next(blocks, None)):
            block = block if block.endswith(b"\n") else block + b"\n"
            while wanted and wanted[-1] <= progress.length + len(block):
                length = wanted.pop()
                digests[length] = progress.digest(block[: length - progress.length])
            progress.add(block)
        return digests


def _pass_over(
    blocks: Chunks, mark: Mark, progress: Progress
) -> Generator[None, None, tuple[Chunks, bool]]:
    """Returns what follows `mark`, and whether that repeats a last line that has since grown."""
    for block in blocks:
        cut = mark["length"] - progress.length
        if not block:
            yield None
        elif len(block) < cut:
            progress.add(block)
        elif progress.digest(block[:cut]) != mark["digest"]:
            raise Rewritten
        else:
            grown = mark["mid_line"] and block[cut : cut + 1] not in (b"\n", b"")
            cut = block.rfind(b"\n", 0, cut) + 1 if grown else cut + mark["mid_line"]
            progress.add(block[:cut])
            return chain(filter(None, [block[cut:]]), blocks), grown
    return blocks, False
