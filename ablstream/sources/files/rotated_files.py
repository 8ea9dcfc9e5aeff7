"""Find where rotation has put a followed file, and the files rotated after it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ablstream.sources.files.ledger import Mark
from ablstream.sources.formats.compression import PACKED

_BACKUP_SUFFIXES = ("~", ".bak", ".orig")


class RotatedFile(NamedTuple):
    modified: int
    path: Path
    inode: int


def neighbours(path: Path) -> list[RotatedFile]:
    """The other files in the folder of `path` or of its target, least recently changed first."""
    found = []
    for folder in {path.parent.resolve(), path.resolve().parent}:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # rotation may be going on right now
                    if entry.is_file(follow_symlinks=False) and entry.name != path.name:
                        status = entry.stat()
                        found.append(RotatedFile(status.st_mtime_ns, Path(entry), status.st_ino))
    paths = {str(file.path) for file in found}
    # An archive whose original is still there is not complete yet.
    originals = (re.subn(f"{PACKED}$", "", str(file.path)) for file in found)
    return sorted(
        f for f, (old, n) in zip(found, originals, strict=True) if not n or old not in paths
    )


def possible_homes(mark: Mark, path: Path, files: list[RotatedFile]) -> list[RotatedFile]:
    """The files that may hold what `mark` read at `path`: itself renamed, then copies of it."""
    stem = path.name.partition(".")[0]
    renamed = [file for file in files if file.inode == mark["inode"]]
    return renamed + [
        file
        for file in files
        if file.path.name.startswith(stem)
        and file.modified >= mark["modified"]
        and file not in renamed
    ]


def rotated_since(
    mark: Mark, path: Path, home: Path | None, files: list[RotatedFile]
) -> list[RotatedFile]:
    """The files written after `mark` that are named as rotated ones are, or as its `home` is."""
    numbered = re.compile(re.escape(path.name) + rf"[._-]\d[\d._T-]*{PACKED}?")
    shape = _shape(home) if home and _shape(home) != _shape(path) else None
    return [
        file
        for file in files
        if file.modified > mark["modified"]
        and file.path != home
        and (numbered.fullmatch(file.path.name) or _shape(file.path) == shape)
    ]


def is_backup(path: Path) -> bool:
    """Editors move a file aside to write it anew, which is no rotation."""
    return path.name.endswith(_BACKUP_SUFFIXES)


def _shape(path: Path) -> str:
    return re.sub(r"\d+", "0", re.sub(f"{PACKED}$", "", path.name))
