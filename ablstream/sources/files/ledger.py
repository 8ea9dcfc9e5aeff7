"""What has been read of each file. A mark holds hashes and counts, never text or a name."""

import hashlib
import os
import zlib
from collections.abc import Mapping
from difflib import SequenceMatcher
from itertools import islice, takewhile
from operator import eq, itemgetter
from pathlib import Path
from typing import Any, TypedDict

MAX_MARKS = 10_000
OPENING_LINES = 64

_PREFIX = "file:"
_SAME_START_LINES = 16


class Mark(TypedDict, total=False):
    """A stored position. Lengths and digests are those of `Input.blocks`, below any header."""

    id: str
    field: bytes  # a digest of which column or key was read
    opening: list[int]  # a fingerprint for each of the first lines
    length: int
    digest: bytes
    mid_line: bool  # the last line had no line end
    records: int
    earlier: list[tuple[int, bytes]]  # the lengths and digests at which earlier readings ended
    # Its claim, by which the file is found again after a rotation:
    order: int  # higher for a later file
    path: bytes  # a digest of where the file was read
    followed: bool
    inode: int
    modified: int  # the file's time in nanoseconds when it was last read


class Progress:
    """The length, digest and opening of the content so far."""

    def __init__(self) -> None:
        self.length, self._hash = 0, hashlib.sha256()
        self.opening: list[int] = []

    def add(self, data: bytes) -> None:
        self.length += len(data)
        self._hash.update(data)
        if len(self.opening) < OPENING_LINES:
            self.opening = self.opening + fingerprints(data, OPENING_LINES - len(self.opening))

    def digest(self, more: bytes = b"") -> bytes:
        whole = self._hash.copy()
        whole.update(more)
        return whole.digest()[:16]


class Ledger:
    """The marks among a state's positions, kept up to date as batches are handed over."""

    def __init__(self, positions: Mapping[str, Any]) -> None:
        self._marks: dict[str, Mark] = {k: v for k, v in positions.items() if k.startswith(_PREFIX)}
        self._order = max((mark["order"] for mark in self._marks.values()), default=0)

    def marks(self, path: Path | None = None) -> list[Mark]:
        """Those of the files that were read at `path`, or all, oldest first."""
        place = path and path_digest(path)
        marks = (mark for mark in self._marks.values() if place in (None, mark["path"]))
        return sorted(marks, key=itemgetter("order"))

    def claim(self, path: Path, followed: bool) -> Mark:
        self._order += 1
        return {"path": path_digest(path), "order": self._order, "followed": followed}

    def record(self, mark: Mark) -> dict[str, Mark | None]:
        """The positions that store `mark`, and drop the oldest marks past the limit."""
        self._marks[_PREFIX + mark["id"]] = mark
        changes: dict[str, Mark | None] = {_PREFIX + mark["id"]: mark}
        if (excess := len(self._marks) - MAX_MARKS) > 0:
            # A followed file is still needed, however long it has been quiet.
            current = {old["path"]: old["id"] for old in self.marks() if old["followed"]}
            needed = {mark["id"], *current.values()}
            for old in sorted(self.marks(), key=lambda old: old["id"] in needed)[:excess]:
                changes |= self.drop(old)
        return changes

    def drop(self, mark: Mark) -> dict[str, Mark | None]:
        self._marks.pop(_PREFIX + mark["id"], None)
        return {_PREFIX + mark["id"]: None}


def digest_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def path_digest(path: Path) -> bytes:
    # A link to the current log keeps its own name, as its target changes with each rotation.
    return digest_of(os.fsencode(path.parent.resolve() / path.name))


def fingerprints(block: bytes, count: int) -> list[int]:
    """16 bits for each of the first lines that are not blank: too few to tell what a line said."""
    lines = filter(None, map(bytes.strip, block.split(b"\n")))
    return [zlib.crc32(line) & 0xFFFF for line in islice(lines, count)]


def shared(known: list[int], opening: list[int]) -> list[int]:
    """The lines that show a file to be an edit of a known one. Empty if it is another file.

    Different files may share a greeting, a banner or some common utterances. An edit keeps a
    long start, or most of the first lines in their order, or is a start and nothing more.
    """
    same = sum(takewhile(bool, map(eq, known, opening)))
    if same >= _SAME_START_LINES or same == len(opening) > 1:
        return known[:same]
    least_run = min(len(known) // 4, 8)  # shorter ones occur by chance in a repetitive stream
    runs = SequenceMatcher(None, known, opening, autojunk=False).get_matching_blocks()
    kept = [line for at, _, size in runs if size >= least_run for line in known[at : at + size]]
    return kept if 2 * len(kept) > len(known) and len(set(kept)) > 1 else []
