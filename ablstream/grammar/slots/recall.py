"""The slots of taught utterances, which a snapshot holds only as hashes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s
from ablstream.grammar.hashing import agreed, decode_hashes, encode_hashes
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
        marked, digests = agreed(hashes, markings)
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(marked)), np.int32)
        return cls(digests, np.cumsum([0, *map(len, marked)]), numbers.reshape(-1, 3))

    @cached_property
    def table(self) -> tuple[Int64s, Int64s, Int64s, Int32s]:
        """The sorted hashes, the first and the stop of each one's slots, and the slots."""
        order = np.argsort(self.hashes)
        return self.hashes[order], self.offsets[order], self.offsets[order + 1], self.slots

    def to_dict(self) -> dict[str, Any]:
        return {
            "taught_hashes": encode_hashes(self.hashes),
            "taught_offsets": encode_array(self.offsets),
            "taught_slots": encode_array(self.slots),
        }

    @classmethod
    def from_dict(cls, data: Any, names: int) -> Self:
        hashes = decode_hashes(data, "taught_hashes")
        offsets = decode_array(data, "taught_offsets", np.int64, len(hashes) + 1)
        slots = decode_array(data, "taught_slots", np.int32, int(offsets[-1]), 3)
        require(offsets[0] == 0 and (np.diff(offsets) >= 0).all(), "taught slots are out of order")
        starts, ends, labels = slots.T
        earliest = np.append(0, ends)
        earliest[offsets] = 0
        sound = (earliest[:-1] <= starts) & (starts < ends) & (labels >= 0) & (labels < names)
        require(sound.all(), "a taught slot is unsound")
        return cls(hashes, offsets, slots)
