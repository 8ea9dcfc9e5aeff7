"""The last day of the daemon's running counts and trends, for the page's charts."""

import time
from threading import Lock
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ablstream.engine.trending import Key, Trending

_COUNTS = ("sentences", "rejected", "checked", "covered")
_MOST_POINTS = 720
_LONGEST_STEP = 128.0
_MOST_TRENDS = 100
_REST = 50  # times as long as a look at the trends took, so that looking never slows intake


class History:
    """Starts with a point a second. When full it drops every other, until it spans a day."""

    def __init__(self) -> None:
        self._points: list[tuple[dict[str, float], dict[str, int]]] = []  # counts, and traffic
        self._step = 1.0
        self._next = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    @property
    def points(self) -> list[dict[str, float]]:
        return [counts for counts, _ in self._points]

    def traffic(self, names: list[str]) -> dict[str, Any]:
        curves = {name: [traffic.get(name) for _, traffic in self._points] for name in names}
        return {"times": [counts["time"] for counts in self.points], "traffic": curves}

    def record(self, status: dict[str, Any]) -> None:
        if len(self._points) == _MOST_POINTS and self._step < _LONGEST_STEP:
            # The counts are running totals, so this loses only detail.
            del self._points[::2]
            self._step *= 2
        elif len(self._points) == _MOST_POINTS:
            del self._points[0]
        counts = {"time": round(time.time(), 3), **{key: status[key] for key in _COUNTS}}
        self._points.append((counts, status["traffic"]))
        self._next = time.monotonic() + self._step


class TrendHistory:
    """Each trend with its curve, for a day after it last rose."""

    def __init__(self, engine: "Trending") -> None:
        self.rising = {"phrases": 0, "intents": 0}
        self._engine, self._lock = engine, Lock()
        self._trends: dict[Key, dict[str, Any]] = {}
        self._seen: tuple[object, int] = None, 0
        self._rested = 0.0

    def follow(self) -> None:
        """Look, unless that has taken its share of the time."""
        if time.monotonic() >= self._rested:
            self.current(is_due=True)

    def current(self, is_due: bool = False) -> list[dict[str, Any]]:
        """`forget` and `block` publish, so after any new snapshot it looks again first."""
        with self._lock:
            now = self._engine.snapshots.list(), self._engine.status()["retained"]
            if now[0] != self._seen[0] or (is_due and now != self._seen):
                started = time.thread_time()
                self._look(round(time.time(), 3))
                rest = _REST * (time.thread_time() - started)
                self._seen, self._rested = now, time.monotonic() + rest
            return list(self._trends.values())

    def _look(self, now: float) -> None:
        day_ago = now - _MOST_POINTS * _LONGEST_STEP
        new: dict[str, Any] = {"arose": now, "points": []}
        trends: dict[Key, dict[str, Any]] = {}
        followed = {key for key, trend in self._trends.items() if trend["last_rose"] > day_ago}
        for key, (about, share, rise) in self._engine.sight_trends(followed).items():
            trend = self._trends[key] if key in followed else new
            points = trend["points"][:: 2 if len(trend["points"]) == _MOST_POINTS else 1]
            trends[key] = trend | about | rise | ({"last_rose": now} if rise else {})
            trends[key] |= {"rising": bool(rise), "points": [*points, [now, round(share, 4)]]}
        newest_first = sorted(trends.items(), key=lambda item: -item[1]["last_rose"])
        self._trends = dict(newest_first[:_MOST_TRENDS])
        kinds = [kind for (kind, _), trend in trends.items() if trend["rising"]]
        self.rising = {kind: kinds.count(kind) for kind in self.rising}
