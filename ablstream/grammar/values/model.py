"""What people have said of slots' values. All of it is public."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import msgspec

from ablstream.grammar.model import entity_of
from ablstream.grammar.values.catalogues import Catalogue, Catalogues
from ablstream.grammar.values.typed import Type
from ablstream.text.spelling import lower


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
        return name if name in self.slots else entity_of(name)

    def catalogue(self, slot: str) -> Catalogue:
        return joined(self.listed.get(slot, {}), self.taught.get(slot, {}))

    def texts(self) -> Iterator[str]:
        for catalogue in (*self.listed.values(), *self.taught.values()):
            for value, ways in catalogue.items():
                yield from _own(value, ways) + ways[1:]

    @cached_property
    def index(self) -> Catalogues:
        return Catalogues({slot: self.catalogue(slot) for slot in self.slots})

    def without(self, unwanted: Callable[[str], bool]) -> Self:
        """A value goes with its own words."""

        def kept(catalogue: Catalogue) -> Catalogue:
            return {
                value: [way for way in ways if not unwanted(way)]
                for value, ways in catalogue.items()
                if not any(map(unwanted, _own(value, ways)))
            }

        listed, taught = ({s: kept(c) for s, c in by.items()} for by in (self.listed, self.taught))
        is_whole = (listed, taught) == (self.listed, self.taught)
        return self if is_whole else replace(self, listed=listed, taught=taught)

    def renamed(self, names: Mapping[str, str | None]) -> "Values":
        """A slot that becomes None goes. Catalogues of one name are joined.

        A role that leaves its entity for a name with no values takes a copy of the entity's.
        """
        moves = [(slot, names.get(slot, slot)) for slot in self.slots]
        served = {name for _, name in moves}
        for old, new in names.items():
            if new and served.isdisjoint((new, entity_of(new))):
                moves.append((self.owner(old), new))
        listed, taught, types = dict[str, Catalogue](), dict[str, Catalogue](), {}
        for slot, name in sorted(moves, key=lambda move: move[0] == move[1]):
            for before, after in ((self.listed, listed), (self.taught, taught)):
                if name and slot in before:
                    after[name] = joined(before[slot], after.get(name, {}))
            if name and slot in self.types:
                types[name] = self.types[slot]
        renamed = Values(listed, taught, types)
        return self if renamed.to_dict() == self.to_dict() else renamed


NO_VALUES = Values()


def joined(first: Catalogue, second: Catalogue) -> Catalogue:
    return first | {v: list(dict.fromkeys(first.get(v, []) + ways)) for v, ways in second.items()}


def _own(value: str, ways: list[str]) -> list[str]:
    """A value is kept as it was written, with the details that its words have masked."""
    return [ways[0], lower(value)] if "<" in ways[0] else ways[:1]
