"""What people have said of slots' values. All of it is public."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import msgspec

from ablstream.grammar.values.catalogues import Catalogue, Catalogues
from ablstream.grammar.values.typed import Type


@dataclass(frozen=True, eq=False)
class Values:
    """By the slots' names. What `city` has also serves `city.origin`, unless that has its own."""

    listed: dict[str, Catalogue] = field(default_factory=dict)  # given whole, and replaced whole
    taught: dict[str, Catalogue] = field(default_factory=dict)  # gathered from files of answers
    types: dict[str, tuple[Type, str]] = field(default_factory=dict)  # with a language tag

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        return msgspec.convert(data, cls)

    def to_dict(self) -> dict[str, Any]:
        return {"listed": self.listed, "taught": self.taught, "types": self.types}

    @cached_property
    def slots(self) -> list[str]:
        return sorted({*self.listed, *self.taught, *self.types})

    def owner(self, name: str) -> str:
        return name if name in self.slots else name.partition(".")[0]

    def catalogue(self, slot: str) -> Catalogue:
        return joined(self.listed.get(slot, {}), self.taught.get(slot, {}))

    def ways(self) -> Iterator[str]:
        for catalogue in (*self.listed.values(), *self.taught.values()):
            for ways in catalogue.values():
                yield from ways

    @cached_property
    def index(self) -> Catalogues:
        return Catalogues({slot: self.catalogue(slot) for slot in self.slots})

    def without(self, unwanted: Callable[[str], bool]) -> Self:
        """A value goes with its own words."""

        def kept(catalogue: Catalogue) -> Catalogue:
            return {
                value: [way for way in ways if not unwanted(way)]
                for value, ways in catalogue.items()
                if not unwanted(ways[0])
            }

        if not any(map(unwanted, self.ways())):
            return self
        listed, taught = ({s: kept(c) for s, c in by.items()} for by in (self.listed, self.taught))
        return replace(self, listed=listed, taught=taught)

    def renamed(self, rename: Callable[[str], str | None]) -> "Values":
        """A slot that becomes None goes. Catalogues of one name are joined."""
        if all(rename(slot) == slot for slot in self.slots):
            return self
        listed, taught, types = dict[str, Catalogue](), dict[str, Catalogue](), {}
        for slot in sorted(self.slots, key=lambda slot: rename(slot) == slot):
            if name := rename(slot):
                for old, new in ((self.listed, listed), (self.taught, taught)):
                    if slot in old:
                        new[name] = joined(old[slot], new.get(name, {}))
                if slot in self.types:
                    types[name] = self.types[slot]
        return Values(listed, taught, types)


NO_VALUES = Values()


def joined(first: Catalogue, second: Catalogue) -> Catalogue:
    return first | {v: list(dict.fromkeys(first.get(v, []) + ways)) for v, ways in second.items()}
