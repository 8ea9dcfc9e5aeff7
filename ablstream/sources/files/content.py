"""Know a file by its content: new, grown, an earlier copy, or edited."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from tempfile import TemporaryFile
from typing import IO

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files.chunks import Chunks, OpenFile, Rewritten, Stopped
from ablstream.sources.files.ledger import (
    OPENING_LINES,
    Mark,
    Progress,
    digest_of,
    fingerprints,
    shared_lines,
)
from ablstream.sources.formats.checks import decodable, selecting
from ablstream.sources.formats.layout import Door, choose_layout, decode_blocks, for_texts
from ablstream.sources.formats.lines import HEAD_BYTES, after, take_head, up_to
from ablstream.sources.formats.reading import Input
from ablstream.sources.formats.utterances import Picker
from ablstream.text.batch import Batch


class Content:
    """The records of a regular file. Creating it raises InputError if they cannot be read.

    `name` tells the format. A `live` file is read by a daemon, which a few bad lines must not end.
    """

    def __init__(self, file: OpenFile, name: str, settings: Settings, *, live: bool) -> None:
        self.file, self.picker = file, Picker(settings)
        self._name, self._live = name, live
        self._converted: IO[bytes] | None = None
        door: Door = "live" if live else "whole"
        self._input = Input(name, self.picker, door, file.growing)
        head, _ = take_head(self._input.blocks(file.preview()))
        if file.growing:
            head = head[: head.rfind(b"\n") + 1]
        self.is_blank = not head.strip() and len(head) < HEAD_BYTES
        layout = choose_layout(b"" if self.is_blank else head, self._input.kind, self.picker, door)
        self.layout = for_texts(layout, self.picker)
        # What was read whole is not read again for a part of each line.
        reading = [layout.field, *sorted(settings.where)]
        self._fields = [
            digest_of("\n".join(filter(None, each)).encode(errors="replace"))
            for each in ([*reading, settings.line_pattern], reading)
        ]
        self.field = self._fields[0]
        self._opening = fingerprints(head[self.layout.start :], 8 * OPENING_LINES)
        self.has_records = bool(self._opening) or len(head) >= HEAD_BYTES

    def blocks(self) -> Chunks:
        """The lines below any header, for as long as the file grows."""
        if spool := self._converted:
            with spool:
                spool.seek(0)
                yield from iter(lambda: spool.read(HEAD_BYTES) + spool.readline(), b"")
            return
        chunks = self.file.read()
        if self._input.kind != "members":
            yield from after(self.layout.start, self._input.blocks(chunks))
            return
        for block in self._input.blocks(takewhile(bool, chunks)):
            if self.file.stop.is_set():
                raise Stopped
            yield block
        for chunk in chunks:  # an archive or a workbook grows only by being written anew
            if chunk:
                raise Rewritten("was rewritten while it was being read")
            yield chunk

    def check_whole(self, is_new: bool) -> None:
        """Read the file through, so that nothing is stored of one that is then refused."""
        if self._input.kind == "members":  # too slow to be converted twice
            self._converted = TemporaryFile()  # noqa: SIM115
            self._converted.writelines(self._preview())
        else:
            deque(decodable(self._preview()) if is_new else self._preview(), maxlen=0)
        if is_new and (self.picker.conditions or self.picker.pattern):
            any(any(batch.texts) for batch in selecting(self._batches(), self.picker))

    def undecoded(self, marks: list[Mark]) -> tuple[Mark, int, set[int]] | None:
        """A reading of this file as UTF-8 that rejected records: how many it met, and which."""
        if self.picker.settings.encoding != "utf-8":
            with suppress(InputError):
                settings = replace(self.picker.settings, encoding="utf-8")
                before = Content(self.file, self._name, settings, live=True)
                mark, count, lost = before.continued(marks), 0, set()
                for batch in before._batches(mark["length"]) if mark else ():
                    lost |= {count + r.record for r in batch.rejections if r[1] == "invalid_utf8"}
                    count += len(batch.texts)
                if mark and lost:
                    return mark, count, lost
        return None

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
        if self.undecoded(marks):
            return
        here = [mark for mark in marks if mark["path"] == path and mark["field"] in self._fields]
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
        return after(self.layout.start, self._input.blocks(self.file.preview()))

    def _batches(self, length: int | None = None) -> Iterator[Batch]:
        blocks = self._preview() if length is None else up_to(length, self._preview())
        return (self.picker.pick(each[0]) for each in decode_blocks(blocks, self.layout) if each)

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
        digests, progress = {}, Progress()
        for block in self._preview() if wanted else ():
            block = block if block.endswith(b"\n") else block + b"\n"
            while wanted and wanted[-1] <= progress.length + len(block):
                length = wanted.pop()
                digests[length] = progress.digest(block[: length - progress.length])
            if not wanted:
                break
            progress.add(block)
        return digests
