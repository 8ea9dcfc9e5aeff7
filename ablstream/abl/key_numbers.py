"""Numbers for 64-bit keys, in order of first appearance, a batch at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Hashes, Int32s, kernel

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class KeyNumbers:
    """An open-addressing table that is at most half full, in at most 32 bytes a key."""

    def __init__(self) -> None:
        self._keys = np.empty(0, np.uint64)
        self._slots = np.zeros(0, np.int32)  # a key's number plus one, or 0
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def number(self, keys: NDArray[Any]) -> Int32s:
        if len(self) + len(keys) > len(self._keys):
            known, capacity = self._keys[: len(self)], 1 << (len(self) + len(keys)).bit_length()
            self._keys = np.empty(capacity, np.uint64)
            self._slots, self._count = np.zeros(2 * capacity, np.int32), 0
            self.number(known)
        numbers = np.empty(len(keys), np.int32)
        keys = np.ascontiguousarray(keys, np.uint64)
        self._count = _number(keys, self._slots, self._keys, self._count, numbers)
        return numbers


@kernel
def _number(keys: Hashes, slots: Int32s, known: Hashes, count: int, numbers: Int32s) -> int:
    mask = len(slots) - 1
    for index in range(len(keys)):
        key = keys[index]
        slot = np.int64((key ^ (key >> np.uint64(29))) * _GOLDEN_RATIO >> np.uint64(32)) & mask
        while slots[slot] and known[slots[slot] - 1] != key:
            slot = (slot + 1) & mask
        if not slots[slot]:
            known[count] = key
            count += 1
            slots[slot] = count
        numbers[index] = slots[slot] - 1
    return count
