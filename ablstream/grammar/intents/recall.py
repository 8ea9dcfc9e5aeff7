"""The intents of taught utterances, which a snapshot holds only as hashes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from ablstream.arrays import Int64s
from ablstream.grammar.hashing import Halves, agreed
from ablstream.stored_arrays import Array, Stored


@dataclass(frozen=True, eq=False)
class Recall(Stored):
    hashes: Annotated[Int64s, Halves("utterance", 2)]
    ids: Annotated[Int64s, Array("utterance", dtype=np.int64)]  # the numbers in their intents' ids

    @classmethod
    def of(cls, hashes: Iterable[int], ids: Iterable[int]) -> Self:
        numbers, digests = agreed(hashes, ids)
        return cls(digests, np.array(numbers, np.int64))
