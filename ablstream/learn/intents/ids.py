"""Intent ids, which are stable and never reused."""

from threading import Lock
from typing import Any


class IntentIds:
    """Shared by learning and teaching, which may run at once. Ids are the numbers in "i12"."""

    def __init__(self, stored: dict[str, Any] | None = None) -> None:
        self._last: int = stored["last"] if stored else 0
        self._of_name: dict[str, int] = dict(stored["of_name"]) if stored else {}
        self._lock = Lock()

    def to_dict(self, names: set[str | None]) -> dict[str, Any]:
        """Of the taught names, only these are kept."""
        with self._lock:
            of_name = {name: number for name, number in self._of_name.items() if name in names}
            return {"last": self._last, "of_name": of_name}

    def take(self) -> int:
        with self._lock:
            self._last += 1
            return self._last

    def of_name(self, name: str, renamed: set[int]) -> int:
        """For a taught intent that no cluster stands for. It cannot be one of the `renamed`."""
        if (number := self._of_name.get(name)) is None or number in renamed:
            number = self.take()
        with self._lock:
            self._of_name[name] = number
        return number
