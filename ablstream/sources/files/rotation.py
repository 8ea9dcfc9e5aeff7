"""Find the files that rotation has taken from a followed path, by their names, inodes and times."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ablstream.sources.files.ledger import Mark
from ablstream.sources.formats.compression import PACKED


class Neighbour(NamedTuple):
    modified: int
    path: Path
    inode: int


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


def homes(path: Path, mark: Mark, files: list[Neighbour]) -> list[Neighbour]:
    """The files that may hold what `mark` has read: itself renamed, then copies of it."""
    stem = path.name.partition(".")[0]
    renamed = [file for file in files if file.inode == mark["inode"]]
    newer = (file for file in files if file.modified >= mark["modified"] and file not in renamed)
    return renamed + [file for file in newer if file.path.name.startswith(stem)]


def later(path: Path, mark: Mark, home: Path | None, files: list[Neighbour]) -> list[Neighbour]:
    """The files written after `mark` that are named as rotated ones are, or as `home` is."""
    numbered = re.compile(re.escape(path.name) + rf"[._-]\d[\d._T-]*{PACKED}?")
    shape = _shape(home) if home and _shape(home) != _shape(path) else None
    newer = (file for file in files if file.modified > mark["modified"] and file.path != home)
    return [f for f in newer if numbered.fullmatch(f.path.name) or _shape(f.path) == shape]


def _unpacked(name: str) -> str:
    return re.sub(f"{PACKED}$", "", name)


def _shape(path: Path) -> str:
    return re.sub(r"\d+", "0", _unpacked(path.name))
