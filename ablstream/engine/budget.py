"""How the memory budget is shared out."""

from typing import NamedTuple, Self

from ablstream.trees.priority_sampling import SAMPLE_WORDS

_MIB = 1 << 20
# Python, the compiler of a first run, snapshots and learning, at the least budget and at most.
# Learning needs less at a small budget, as it then reads a smaller sample.
_LEAST_BUDGET, _LEAST_PROCESS_BYTES, _MOST_PROCESS_BYTES = 512 * _MIB, 440 * _MIB, 700 * _MIB
_LEAST_SAMPLE_WORDS = 100_000
_EXPORT_BYTES = 400 * _MIB
_ROOM_FOR_A_BATCH = 32 * _MIB  # of the index, which may outgrow its share by a batch or two
_MOST_BULK = 8
_COPIES = 2.2  # of the index, at most: the old one, the rebuilt one and their stored form
# Node numbers and text positions are int32, and each costs the index at least 8 bytes.
_LARGEST_INDEX = 15 << 30


class Budget(NamedTuple):
    """Sizes of the index. While it is rebuilt there are two: one full, one about 0.9 of that."""

    kept: int  # what a rebuild keeps
    crowded: int  # where a rebuild starts, while intake goes on
    full: int  # where intake waits for the rebuild
    sample_words: int = SAMPLE_WORDS

    @classmethod
    def of(cls, memory_mb: int) -> Self:
        budget = memory_mb * _MIB
        process = min(_LEAST_PROCESS_BYTES + (budget - _LEAST_BUDGET) / 3, _MOST_PROCESS_BYTES)
        full = min(int((budget - process) / _COPIES), _LARGEST_INDEX)
        sample_words = min(int(_LEAST_SAMPLE_WORDS * (budget / _LEAST_BUDGET) ** 2), SAMPLE_WORDS)
        return cls(int(0.55 * full), int(0.8 * full), full, sample_words)

    @property
    def bulk(self) -> int:
        """How many batches may be indexed as one where no query waits. They look up fewer words."""
        return min(max(self.full // _ROOM_FOR_A_BATCH, 1), _MOST_BULK)

    def has_room_for_export(self, index_bytes: int) -> bool:
        """Beside learning or a rebuild."""
        return _COPIES * (self.full - index_bytes) >= _EXPORT_BYTES
