"""The last day of the daemon's running counts, for the page's charts."""

import time
from typing import Any

_COUNTS = ("sentences", "rejected", "checked", "covered")
_MOST_POINTS = 720
_LONGEST_STEP = 128.0


class History:
    """Starts with a point a second. When full it drops every other, until it spans a day."""

    def __init__(self) -> None:
        self.points: list[dict[str, float]] = []
        self._step = 1.0
        self._next = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    def record(self, status: dict[str, Any]) -> None:
        if len(self.points) == _MOST_POINTS and self._step < _LONGEST_STEP:
            # The counts are running totals, so this loses only detail.
            del self.points[::2]
            self._step *= 2
        elif len(self.points) == _MOST_POINTS:
            del self.points[0]
        self.points.append({"time": round(time.time(), 3), **{key: status[key] for key in _COUNTS}})
        self._next = time.monotonic() + self._step
