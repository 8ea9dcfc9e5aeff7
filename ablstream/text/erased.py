"""What `forget` reports."""

from collections.abc import Iterable
from typing import Any, Literal, Self, TypedDict


class Leftover(TypedDict):
    """A name that holds the phrase. Programs act on names, so only a person changes one."""

    kind: Literal["intent", "slot", "class"]
    name: str
    remedy: str


class Erased(int):
    """The number of sentences erased, with what else was, and the names that are `left`."""

    sentences: int
    answers: int
    typical_utterances: int
    pins: int
    removals: int
    values: int  # ways to say one
    snapshots: int
    left: list[Leftover]

    def __new__(cls, sentences: int = 0, left: Iterable[Leftover] = (), **counts: int) -> Self:
        self = super().__new__(cls, sentences)
        vars(self).update(dict.fromkeys(_COUNTS, 0), sentences=sentences, **counts)
        self.left = list(left)
        return self

    def to_dict(self) -> dict[str, Any]:
        counts = {key: getattr(self, key) for key in _COUNTS}
        return {"forgotten": self.sentences, "erased": counts, "left": self.left}

    @classmethod
    def from_dict(cls, reply: dict[str, Any]) -> Self:
        return cls(left=reply["left"], **reply["erased"])


_COUNTS = [name for name, kind in Erased.__annotations__.items() if kind is int]
