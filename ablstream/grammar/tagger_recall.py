"""The slots of taught utterances, which a snapshot holds only as hashes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s
from ablstream.stored_arrays import decode_array, encode_array, require

Marking = tuple[tuple[int, int, int], ...]  # each slot's start, end, and the index of its name


@dataclass(frozen=True, eq=False)
class Taught:
    """The slots of the utterance with `hashes[i]` are `slots[offsets[i] : offsets[i + 1]]`."""

    hashes: Int64s
    offsets: Int64s
    slots: Int32s  # [slot]: start, end, and the index of its name

    @classmethod
    def of(cls, hashes: Iterable[int], markings: Iterable[Marking]) -> Self:
        """A hash that was given different slots is left out."""
        agreed: dict[int, Marking | None] = {}
        for digest, marking in zip(hashes, markings, strict=True):
            if agreed.setdefault(digest, marking) != marking:
                agreed[digest] = None
        # In the order of their slots, so that nothing but the hashes depends on the words.
        rows = sorted((slots, digest) for digest, slots in agreed.items() if slots is not None)
        return cls(
            np.array([digest for _, digest in rows], np.int64),
            np.cumsum([0, *(len(slots) for slots, _ in rows)]),
            np.array([slot for slots, _ in rows for slot in slots], np.int32).reshape(-1, 3),
        )

    @cached_property
    def table(self) -> tuple[Int64s, Int64s, Int64s, Int32s]:
        """The sorted hashes, the first and the stop of each one's slots, and the slots."""
        order = np.argsort(self.hashes)
        return self.hashes[order], self.offsets[order], self.offsets[order + 1], self.slots

    def to_dict(self) -> dict[str, Any]:
        halves = self.hashes.astype("<i8").view("<i4").reshape(-1, 2)  # JSON is 53-bit
        arrays = {"hashes": halves, "offsets": self.offsets, "slots": self.slots}
        return {f"taught_{name}": encode_array(array) for name, array in arrays.items()}

    @classmethod
    def from_dict(cls, data: Any, names: int) -> Self:
        halves = decode_array(data, "taught_hashes", np.int32, None, 2)
        hashes = halves.astype("<i4").view("<i8").ravel().astype(np.int64)
        offsets = decode_array(data, "taught_offsets", np.int64, len(hashes) + 1)
        slots = decode_array(data, "taught_slots", np.int32, int(offsets[-1]), 3)
        require(offsets[0] == 0 and (np.diff(offsets) >= 0).all(), "taught slots are out of order")
        starts, ends, labels = slots.T
        earliest = np.append(0, ends)
        earliest[offsets] = 0
        sound = (earliest[:-1] <= starts) & (starts < ends) & (labels >= 0) & (labels < names)
        require(sound.all(), "a taught slot is unsound")
        return cls(hashes, offsets, slots)
