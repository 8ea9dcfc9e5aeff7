"""What one snapshot hands to the next, so that classes keep their members and their ids."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ablstream.arrays import Int32s
from ablstream.trees.evidence import Evidence

NO_ID = 0
MOST_CLASSES = 400


@dataclass(frozen=True)
class WarmStart:
    """Holds only phrases that were public when it was made. Ids are the numbers in "x17"."""

    next_id: int = 1
    kinds: dict[str, int] = field(default_factory=dict)  # word -> kind
    members: dict[str, int] = field(default_factory=dict)  # phrase -> id
    patterns: dict[str, int] = field(default_factory=dict)  # pattern of rare phrases -> id
    rest: int = NO_ID  # the id of the class that takes any rare words
    fingerprint: str = ""  # of the evidence

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Self:
        return cls(**{key: value for key, value in (stored or {}).items() if key in _FIELDS})

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def free_id(self, last_taken: int) -> int:
        """An id for an edit to take, beyond any that a learner now at work could give out."""
        return max(self.next_id, last_taken + 1) + MOST_CLASSES + 1


_FIELDS = set(vars(WarmStart()))


def fingerprint(evidence: Evidence) -> str:
    sizes = (evidence.counts.sum(), evidence.utterances.sum(), evidence.sample_hashes.sum())
    return " ".join(map(str, sizes))


def inherit_ids(before: Int32s, classes: Int32s, kept: set[int]) -> dict[int, int]:
    """The old id of each class that continues one, given each item's old id and new class.

    A class continues the one from which it has most items, if that is a good part of them. Ids in
    `kept` choose first.
    """
    known = before != NO_ID
    shared = Counter(zip(before[known].tolist(), classes[known].tolist(), strict=True))
    sizes = Counter(np.asarray(before[known]).tolist())
    ids: dict[int, int] = {}
    taken: set[int] = set()
    for old, new in sorted(shared, key=lambda pair: (pair[0] not in kept, -shared[pair], pair)):
        enough = old in kept or 3 * shared[old, new] >= sizes[old]
        if enough and new not in ids and old not in taken:
            ids[new] = old
            taken.add(old)
    return ids
