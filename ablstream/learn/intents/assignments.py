"""The intent that each sampled utterance had, with which the next snapshot's intents continue."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s
from ablstream.learn.warm_start import NO_ID


@dataclass(frozen=True, eq=False)
class Assignments:
    """By the hash of an utterance's public words. A negative id was only taken from neighbours."""

    hashes: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))  # sorted
    ids: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Self:
        if stored is None:
            return cls()
        return cls(np.frombuffer(stored["hashes"], "<i8"), np.frombuffer(stored["ids"], "<i4"))

    def to_dict(self) -> dict[str, Any]:
        hashes, ids = self.hashes.astype("<i8"), self.ids.astype("<i4")
        return {"hashes": hashes.tobytes(), "ids": ids.tobytes()}

    def of(self, hashes: Int64s) -> Int32s:
        places = np.searchsorted(self.hashes, hashes)
        known = np.append(self.hashes, 0)[places] == hashes
        return np.where(known, np.append(self.ids, NO_ID)[places], NO_ID).astype(np.int32)
