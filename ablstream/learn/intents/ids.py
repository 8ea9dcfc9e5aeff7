"""The ids of intents and topics, which are stable and never reused."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any


class IntentIds:
    """Shared by learning and teaching, which may run at once. Ids are the numbers in "i12"."""

    def __init__(self, stored: dict[str, Any] | None = None) -> None:
        stored = stored or {}
        self._last: int = stored.get("last", 0)
        self._last_topic: int = stored.get("last_topic", 0)
        self._of_name: dict[str, int] = dict(stored.get("of_name", {}))
        self._heirs: dict[int, int] = dict(stored.get("heirs", ()))
        self._lock = Lock()

    def to_dict(self, names: Container[str | None]) -> dict[str, Any]:
        """Of the taught names, only these are kept."""
        with self._lock:
            of_name = {name: number for name, number in self._of_name.items() if name in names}
            taken = {"last": self._last, "last_topic": self._last_topic}
            return taken | {"of_name": of_name, "heirs": list(self._heirs.items())}

    def take(self) -> int:
        with self._lock:
            self._last += 1
            return self._last

    def take_topic(self, published: Iterable[str]) -> str:
        """The first is beyond those `published`, which an upgrade may have given out."""
        with self._lock:
            last = self._last_topic or max((int(label[1:]) for label in published), default=0)
            self._last_topic = last + 1
            return f"t{last + 1}"

    def of_name(self, name: str, given: dict[int, str]) -> int:
        """The id that answers gave the name, or else the first that a person gave it to."""
        if (number := self._of_name.get(name)) is not None and given.get(number, name) == name:
            return number
        if number := next((number for number in given if given[number] == name), None):
            return number
        return self._remember(self._of_name, name)

    @contextmanager
    def renaming(self, names: dict[str, str]) -> Iterator[None]:
        """The new names have the ids of the old ones, unless what is done meanwhile fails."""
        with self._lock:
            before = self._of_name
            kept = {name: number for name, number in before.items() if name not in names.values()}
            self._of_name = {names.get(name, name): number for name, number in kept.items()}
        try:
            yield
        except BaseException:
            self._of_name = before
            raise

    def succession(self, number: int) -> Iterator[int]:
        """A cluster's id, and then those that it goes by when a name has taken the one before."""
        while True:
            yield number
            number = self._heirs.get(number) or self._remember(self._heirs, number)

    def _remember(self, table: dict[Any, int], key: Any) -> int:
        number = self.take()
        with self._lock:
            table[key] = number
        return number
