"""What has been counted since the state was made."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class Counters:
    sentences: int = 0  # ever accepted
    words: int = 0
    forgotten: int = 0  # by the memory budget or on request
    skipped: int = 0  # records without a word
    rejections: dict[str, int] = field(default_factory=dict)
    changes: int = 0  # anything that calls for a new snapshot

    @property
    def retained(self) -> int:
        return self.sentences - self.forgotten

    def __add__(self, other: Self) -> Self:
        totals = {f.name: getattr(self, f.name) for f in fields(self)}
        totals["rejections"] = dict(Counter(totals["rejections"]) + Counter(other.rejections))
        for name in totals.keys() - {"rejections"}:
            totals[name] += getattr(other, name)
        return type(self)(**totals)

    def report(self) -> dict[str, Any]:
        return {
            "sentences": self.sentences,
            "words": self.words,
            "retained": self.retained,
            "forgotten": self.forgotten,
            "skipped": self.skipped,
            "rejected": sum(self.rejections.values()),
            "rejections": self.rejections,
        }
