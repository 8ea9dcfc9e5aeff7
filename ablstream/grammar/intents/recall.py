"""The intents of taught utterances, which a snapshot holds only as hashes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ablstream.arrays import Int64s
from ablstream.grammar.hashing import agreed, decode_hashes, encode_hashes
from ablstream.stored_arrays import decode_array, encode_array


@dataclass(frozen=True, eq=False)
class Recall:
    hashes: Int64s
    ids: Int64s  # the numbers in their intents' ids

    @classmethod
    def of(cls, hashes: Iterable[int], ids: Iterable[int]) -> Self:
        numbers, digests = agreed(hashes, ids)
        return cls(digests, np.array(numbers, np.int64))

    def to_dict(self) -> dict[str, Any]:
        return {"hashes": encode_hashes(self.hashes), "ids": encode_array(self.ids)}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        hashes = decode_hashes(data, "hashes")
        return cls(hashes, decode_array(data, "ids", np.int64, len(hashes)))
