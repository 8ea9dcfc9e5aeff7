"""The share of incoming sentences that the current snapshot accepts."""

from collections import deque
from threading import Lock
from typing import Any

import numpy as np

from ablstream.grammar.snapshot import Snapshot
from ablstream.text.sentences import Sentences

_CHECKED_A_BATCH = 128
_WINDOW = 2_000


class Coverage:
    """Large batches are sampled evenly, so that checking never slows intake."""

    def __init__(self) -> None:
        self.checked = self.covered = 0
        self.recent: float | None = None
        self._window: deque[bool] = deque(maxlen=_WINDOW)
        self._lock = Lock()

    def observe(self, snapshot: Snapshot, sentences: Sentences) -> None:
        if len(sentences) > _CHECKED_A_BATCH:
            # Steps of the golden ratio fall in with no period that a stream may have.
            places = np.arange(_CHECKED_A_BATCH) * 0.6180339887 % 1 * len(sentences)
            sentences = sentences.take(places.astype(int)).without_unused_words()
        accepted = snapshot.parser.segmenter.accepts(sentences).tolist()
        with self._lock:
            self.checked += len(accepted)
            self.covered += sum(accepted)
            self._window.extend(accepted)
            self.recent = self._window.count(True) / len(self._window)

    def status(self) -> dict[str, Any]:
        return {"checked": self.checked, "covered": self.covered, "coverage": self.recent}
