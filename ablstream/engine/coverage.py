"""What the served snapshot makes of incoming sentences: the familiar, and those acted on."""

from collections import deque
from collections.abc import Iterable
from threading import RLock
from typing import Any

import numpy as np

from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.understanding import THRESHOLD
from ablstream.text.sentences import Sentences

MOST_INTENTS = 100  # counted one by one, as each is a series in Prometheus
UNFAMILIAR, _UNNAMED, _OTHER = _RESERVED = "unfamiliar", "unnamed", "other"
_CHECKED_A_BATCH = 128
_WINDOW = 2_000


class _Tally:
    """Counts by name, which means the same in every snapshot. Those not followed are "other"."""

    def __init__(self, *labels: str) -> None:
        self.total = 0.0
        self._labels = (*labels, _OTHER)
        self._counts = dict.fromkeys(self._labels, 0.0)

    def follow(self, names: Iterable[str]) -> None:
        followed_first = sorted(dict.fromkeys(names), key=lambda name: name not in self._counts)
        labels = [*self._labels, *followed_first[:MOST_INTENTS]]
        self._counts = {label: self._counts.get(label, 0.0) for label in labels}

    def add(self, label: str, weight: float) -> None:
        self._counts[label if label in self._counts else _OTHER] += weight
        self.total += weight

    def rounded(self) -> dict[str, int]:
        return {label: round(count) for label, count in self._counts.copy().items()}


class Coverage:
    """Large batches are sampled evenly, so that checking never slows intake."""

    def __init__(self) -> None:
        self.checked = self.covered = 0
        self.recent: float | None = None
        self._window: deque[bool] = deque(maxlen=_WINDOW)
        self._lock = RLock()
        # Estimates for whole batches. Each sentence counts in `_traffic`, and in one of the others.
        self._traffic, self._acted, self._refused = _Tally(UNFAMILIAR, _UNNAMED), _Tally(), _Tally()
        self._unnamed = 0.0
        self._version = 0
        self._names: list[str | None] = []  # of the snapshot's intents

    def observe(self, snapshot: Snapshot, sentences: Sentences, total: int = 0) -> None:
        """If these are only part of a batch, they stand for its `total`."""
        total = total or len(sentences)
        if len(sentences) > _CHECKED_A_BATCH:
            # Steps of the golden ratio fall in with no period that a stream may have.
            places = np.arange(_CHECKED_A_BATCH) * 0.6180339887 % 1 * len(sentences)
            sentences = sentences.take(places.astype(int)).without_unused_words()
        _, verdicts, scores, _, _ = snapshot.parser.understand(sentences)
        familiar = (scores >= THRESHOLD).tolist()
        found = zip(verdicts.intents.tolist(), familiar, verdicts.accepted, strict=True)
        weight = total / len(familiar)
        with self._lock:
            self.follow(snapshot)
            for intent, is_familiar, is_accepted in found:
                name = self._names[intent]
                label = name or _UNNAMED
                self._traffic.add(label if is_familiar else UNFAMILIAR, weight)
                is_acted_on = is_accepted and name is not None
                (self._acted if is_acted_on else self._refused).add(label, weight)
                self._unnamed += weight if name is None else 0
            self.checked += len(familiar)
            self.covered += sum(familiar)
            self._window.extend(familiar)
            self.recent = self._window.count(True) / len(self._window)

    def status(self) -> dict[str, Any]:
        return {
            "checked": self.checked,
            "covered": self.covered,
            "coverage": self.recent,
            "traffic": self._traffic.rounded(),
            "unnamed": round(self._unnamed),
            "acted": round(self._acted.total),
            "refused": round(self._refused.total),
            "acted_by_intent": self._acted.rounded(),
            "refused_by_intent": self._refused.rounded(),
        }

    def follow(self, snapshot: Snapshot) -> None:
        with self._lock:
            if snapshot.version != self._version:
                names = [intent.name for intent in snapshot.grammar.intents.values()]
                names = [f"{name} (named)" if name in _RESERVED else name for name in names]
                for tally in (self._traffic, self._acted, self._refused):
                    tally.follow(filter(None, names))
                self._names = [*names, None]  # the index of no intent is -1
                self._version = snapshot.version
