"""The intent that each sampled utterance had, with which the next snapshot's intents continue."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s
from ablstream.learn.warm_start import NO_ID


@dataclass(frozen=True, eq=False)
class Assignments:
    """By the hash of an utterance's public words. A negative id was only taken from neighbours."""

    hashes: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))  # sorted
    ids: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))
    births: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))  # later ones are greater
    # Between the clusters, by rising id, so that topics need no new search for neighbours.
    links: Float32s = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Self:
        if stored is None:
            return cls()
        ids, births = (np.frombuffer(stored[name], "<i4") for name in ("ids", "births"))
        links = np.frombuffer(stored.get("links", b""), "<f4")
        return cls(np.frombuffer(stored["hashes"], "<i8"), ids, births, links)

    def to_dict(self) -> dict[str, Any]:
        kinds = {"hashes": "<i8", "ids": "<i4", "births": "<i4", "links": "<f4"}
        return {name: getattr(self, name).astype(kind).tobytes() for name, kind in kinds.items()}

    def links_of(self, ids: Int32s) -> Float32s | None:
        """[cluster, cluster], for some of the clusters. None if they were not kept."""
        known = np.unique(np.abs(self.ids))
        if len(self.links) != len(known) ** 2:
            return None
        places = np.searchsorted(known, ids)
        return self.links.reshape(len(known), len(known))[np.ix_(places, places)]

    def of(self, hashes: Int64s) -> tuple[Int32s, Int32s]:
        """Each one's id and birth. A new one has NO_ID, and is the youngest."""
        places = np.searchsorted(self.hashes, hashes)
        places[np.append(self.hashes, 0)[places] != hashes] = len(self.hashes)
        ids, now = np.append(self.ids, NO_ID), self.births.max(initial=0) + 1
        return ids[places].astype(np.int32), np.append(self.births, now)[places].astype(np.int32)
