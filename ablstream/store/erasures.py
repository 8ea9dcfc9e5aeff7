"""Erasures that were asked for and are not yet complete."""

import os
from pathlib import Path
from typing import Any

import msgpack

ERASURES_FILE = "erasures"
_ROOM = 16 << 10

Erasure = dict[str, Any]  # a "phrase", a "speaker"'s hash, or neither if only a scrub is due


class Erasures:
    """Their file takes its room in advance and is overwritten in place, so a full disk cannot
    stop a request from being kept. It is a msgpack list, padded with zeros.
    """

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / ERASURES_FILE if folder else None
        self.pending: list[Erasure] = []
        if self._file and self._file.exists() and (content := self._file.read_bytes()).strip(b"\0"):
            unpacker = msgpack.Unpacker()
            unpacker.feed(content)
            if not isinstance(pending := next(unpacker, None), list):
                raise ValueError(f"{ERASURES_FILE} holds no list")
            self.pending = [dict(erasure) for erasure in pending]
        else:
            self._write([])

    def add(self, erasure: Erasure) -> None:
        if erasure not in self.pending:
            self._write([*self.pending, erasure])

    def remove(self, erasure: Erasure) -> None:
        self._write([other for other in self.pending if other != erasure])

    def _write(self, pending: list[Erasure]) -> None:
        if self._file:
            with open(os.open(self._file, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                room = max(_ROOM, os.fstat(file.fileno()).st_size)
                file.write((msgpack.packb(pending) if pending else b"").ljust(room, b"\0"))
                file.flush()
                os.fsync(file.fileno())
        self.pending = pending
