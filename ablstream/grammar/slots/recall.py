"""The slots of taught utterances, which a snapshot holds only as hashes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Annotated, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s
from ablstream.grammar.hashing import Halves, agreed
from ablstream.stored_arrays import Array, Stored, require

Marking = tuple[tuple[int, int, int], ...]  # each slot's start, end, and the index of its name


@dataclass(frozen=True, eq=False)
class Taught(Stored):
    """The slots of the utterance with `hashes[i]` are `slots[offsets[i] : offsets[i + 1]]`."""

    hashes: Annotated[Int64s, Halves("utterance", 2, key="taught_hashes")]
    offsets: Annotated[Int64s, Array("offset", dtype=np.int64, key="taught_offsets")]
    slots: Annotated[Int32s, Array("slot", 3, key="taught_slots")]  # as in a Marking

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

    def check(self) -> None:
        offsets, (starts, ends, _) = self.offsets, self.slots.T
        fits = len(offsets) == len(self.hashes) + 1 and offsets[-1] == len(starts)
        require(fits and offsets[0] == 0 and (np.diff(offsets) >= 0).all(), "slots are missing")
        earliest = np.append(0, ends)
        earliest[offsets] = 0
        require(((earliest[:-1] <= starts) & (starts < ends)).all(), "a taught slot is unsound")
