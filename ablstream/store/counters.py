"""What has been counted since the state was made."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Counters:
    sentences: int = 0  # ever accepted
    words: int = 0
    forgotten: int = 0  # by the memory budget or on request
    skipped: int = 0  # records without a word
    rejections: dict[str, int] = field(default_factory=dict)
    changes: int = 0  # other than new sentences, that call for a snapshot

    @property
    def retained(self) -> int:
        return self.sentences - self.forgotten

    def __add__(self, other: Self) -> Self:
        rejections = dict(Counter(self.rejections) + Counter(other.rejections))
        numbers = {k: n + getattr(other, k) for k, n in vars(self).items() if k != "rejections"}
        return type(self)(**numbers, rejections=rejections)

    def report(self) -> dict[str, Any]:
        counts = {key: value for key, value in vars(self).items() if key != "changes"}
        return counts | {"retained": self.retained, "rejected": sum(self.rejections.values())}
