"""How the memory budget is shared out."""

from typing import NamedTuple, Self

_MIB = 1 << 20
# Python, the compiled code, snapshots and the least that learning needs.
_PROCESS_BYTES = 440 * _MIB
_EXPORT_BYTES = 400 * _MIB
_COPIES = 2.2  # of the index, at most: the old one, the rebuilt one and their stored form
# Node numbers and text positions are int32, and each costs the index at least 8 bytes.
_LARGEST_INDEX = 15 << 30


class Budget(NamedTuple):
    """Sizes of the index. While it is rebuilt there are two: one full, one about 0.9 of that."""

    kept: int  # what a rebuild keeps
    crowded: int  # where a rebuild starts, while intake goes on
    full: int  # where intake waits for the rebuild

    @classmethod
    def of(cls, memory_mb: int) -> Self:
        full = min(int((memory_mb * _MIB - _PROCESS_BYTES) / _COPIES), _LARGEST_INDEX)
        return cls(int(0.55 * full), int(0.8 * full), full)

    def has_room_for_export(self, index_bytes: int) -> bool:
        """Beside learning or a rebuild."""
        return _COPIES * (self.full - index_bytes) >= _EXPORT_BYTES
