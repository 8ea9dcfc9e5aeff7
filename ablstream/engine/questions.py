"""What became of stored utterances: which were lately asked about, and which were skipped."""

from collections.abc import Callable, Iterable
from typing import Literal

from ablstream.store.store import Store

MAX_SUGGESTIONS = 1_000

Fate = Literal["asked", "drawn", "skipped"]


class Questions:
    """By their words, oldest first. Whoever changes them holds the publisher's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.fates: dict[str, Fate] = store.get("questions", {})

    @property
    def skipped(self) -> list[str]:
        return [words for words, fate in self.fates.items() if fate == "skipped"]

    def note(self, utterances: Iterable[str], fate: Fate) -> None:
        """Skips last. Of the others, only as many as one call can ask."""
        noted = dict.fromkeys(utterances, fate)
        fates = {words: old for words, old in self.fates.items() if words not in noted} | noted
        stale = {*[words for words, own in fates.items() if own != "skipped"][:-MAX_SUGGESTIONS]}
        self._keep({words: own for words, own in fates.items() if words not in stale})

    def drop(self, is_unwanted: Callable[[str], bool]) -> None:
        self._keep({words: fate for words, fate in self.fates.items() if not is_unwanted(words)})

    def _keep(self, fates: dict[str, Fate]) -> None:
        if fates != self.fates:
            with self._store.transaction():
                self._store.put("questions", fates)
            self.fates = fates
