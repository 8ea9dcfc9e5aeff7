"""What the served snapshot makes of incoming sentences: the familiar, and those acted on."""

from collections import deque
from collections.abc import Iterable
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np

from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.understanding import THRESHOLD
from ablstream.text.sentences import Sentences

MOST_INTENTS = 100  # counted one by one, as each is a series in Prometheus
_CHECKED_A_BATCH = 128
_WINDOW = 2_000


class _Tally:
    """Counts by intent id, for the first of the intents that it follows. The rest are "other"."""

    def __init__(self, *labels: str) -> None:
        self.total = 0.0
        self._labels = (*labels, "other")
        self._counts = dict.fromkeys(self._labels, 0.0)

    def follow(self, intents: Iterable[str]) -> None:
        labels = [*self._labels, *islice(intents, MOST_INTENTS)]
        self._counts = {label: self._counts.get(label, 0.0) for label in labels}

    def add(self, label: str, weight: float) -> None:
        self._counts[label if label in self._counts else "other"] += weight
        self.total += weight

    def rounded(self) -> dict[str, int]:
        return {label: round(count) for label, count in self._counts.copy().items()}


class Coverage:
    """Large batches are sampled evenly, so that checking never slows intake."""

    def __init__(self) -> None:
        self.checked = self.covered = 0
        self.recent: float | None = None
        self._window: deque[bool] = deque(maxlen=_WINDOW)
        self._lock = Lock()
        # Estimates for whole batches. Each sentence counts in `_traffic`, and in one of the others.
        self._traffic, self._acted, self._refused = _Tally("unfamiliar"), _Tally(), _Tally()
        self._unnamed = 0.0
        self._version = 0
        self._intents: list[tuple[str, str | None]] = []  # id and name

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
            if snapshot.version != self._version:
                self._follow(snapshot)
            for intent, is_familiar, is_accepted in found:
                label, name = self._intents[intent]
                self._traffic.add(label if is_familiar else "unfamiliar", weight)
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

    def _follow(self, snapshot: Snapshot) -> None:
        names = {label: intent.name for label, intent in snapshot.grammar.intents.items()}
        self._traffic.follow(names)
        for tally in (self._acted, self._refused):
            tally.follow(filter(names.get, names))
        self._intents = [*names.items(), ("other", None)]  # the index of no intent is -1
        self._version = snapshot.version
