"""What one snapshot hands to the next, so that classes keep their members and their ids."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ablstream.arrays import Int32s
from ablstream.learn.classes.tuning import MOST_CLASSES
from ablstream.text.spelling import Spellings

NO_ID = 0


@dataclass(frozen=True)
class WarmStart:
    """Holds only phrases that were once public. Ids are the numbers in "x17"."""

    next_id: int = 1
    word_classes: dict[str, int] = field(default_factory=dict)
    members: dict[str, int] = field(default_factory=dict)  # phrase -> id
    patterns: dict[str, int] = field(default_factory=dict)  # a group of rare phrases -> id
    profiles: dict[str, dict[str, int]] = field(default_factory=dict)  # id -> words around it
    fingerprint: str = ""  # of the evidence
    absent: list[str] = field(default_factory=list)  # members that the stream no longer holds

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Self:
        stored = stored or {}
        known = {key: value for key, value in stored.items() if key in _FIELDS}
        return cls(**known, word_classes=stored.get("kinds", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"kinds" if key == "word_classes" else key: v for key, v in vars(self).items()}

    def free_id(self, last_taken: int) -> int:
        """An id for an edit to take, beyond any that a learner now at work could give out."""
        return max(self.next_id, last_taken + 1) + MOST_CLASSES + 1

    def of_classes(self, ids: set[int]) -> Self:
        """What these classes keep, whatever becomes of the stream.

        Format 1 had no profiles, and published codes that must now be private, so it keeps nothing.
        """
        profiles = {key: words for key, words in self.profiles.items() if int(key) in ids}
        members = {p: number for p, number in self.members.items() if number in ids and profiles}
        return type(self)(self.next_id, members=members, profiles=profiles)

    def respelled(self, spellings: Spellings, ids: set[int]) -> Self:
        """The members of these classes follow a word whose commonest spelling has changed."""
        members = {
            " ".join(map(spellings.of, phrase.split(" "))) if number in ids else phrase: number
            for phrase, number in self.members.items()
        }
        return replace(self, members=members)

    def without(self, erased: Callable[[str], bool]) -> Self:
        return replace(
            self,
            members={phrase: n for phrase, n in self.members.items() if not erased(phrase)},
            profiles={
                key: {word: weight for word, weight in words.items() if not erased(word)}
                for key, words in self.profiles.items()
            },
        )


_FIELDS = set(vars(WarmStart())) - {"word_classes"}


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
