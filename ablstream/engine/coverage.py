"""What the served snapshot makes of incoming sentences: how many it accepts, and their intents."""

from collections import deque
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np

from ablstream.grammar.snapshot import Snapshot
from ablstream.text.sentences import Sentences

MOST_INTENTS = 100  # counted one by one, as each is a series in Prometheus
_CHECKED_A_BATCH = 128
_WINDOW = 2_000


class Coverage:
    """Large batches are sampled evenly, so that checking never slows intake."""

    def __init__(self) -> None:
        self.checked = self.covered = 0
        self.recent: float | None = None
        self._window: deque[bool] = deque(maxlen=_WINDOW)
        self._lock = Lock()
        # Estimates for whole batches. Each sentence is unfamiliar, or else counts for an intent.
        self._traffic = {"unfamiliar": 0.0, "other": 0.0}
        self._unnamed = 0.0
        self._version = 0
        self._labels: list[str] = []
        self._is_named: list[bool] = []

    def observe(self, snapshot: Snapshot, sentences: Sentences, total: int = 0) -> None:
        """If these are only part of a batch, they stand for its `total`."""
        total = total or len(sentences)
        if len(sentences) > _CHECKED_A_BATCH:
            # Steps of the golden ratio fall in with no period that a stream may have.
            places = np.arange(_CHECKED_A_BATCH) * 0.6180339887 % 1 * len(sentences)
            sentences = sentences.take(places.astype(int)).without_unused_words()
        understood = snapshot.parser.understand(sentences)
        accepted = understood.accepted.tolist()
        weight = total / len(accepted)
        with self._lock:
            if snapshot.version != self._version:
                self._follow(snapshot)
            for intent, is_accepted in zip(understood.intents.tolist(), accepted, strict=True):
                self._traffic[self._labels[intent] if is_accepted else "unfamiliar"] += weight
                self._unnamed += 0 if self._is_named[intent] else weight
            self.checked += len(accepted)
            self.covered += sum(accepted)
            self._window.extend(accepted)
            self.recent = self._window.count(True) / len(self._window)

    def status(self) -> dict[str, Any]:
        return {
            "checked": self.checked,
            "covered": self.covered,
            "coverage": self.recent,
            "traffic": {label: round(count) for label, count in self._traffic.copy().items()},
            "unnamed": round(self._unnamed),
        }

    def _follow(self, snapshot: Snapshot) -> None:
        """Each list has a last entry for sentences with no intent, whose index is -1."""
        intents = snapshot.grammar.intents
        counted = ["unfamiliar", "other", *islice(intents, MOST_INTENTS)]
        self._traffic = {label: self._traffic.get(label, 0.0) for label in counted}
        self._labels = [label if label in self._traffic else "other" for label in [*intents, ""]]
        self._is_named = [*(intent.name is not None for intent in intents.values()), False]
        self._version = snapshot.version
