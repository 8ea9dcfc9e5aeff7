"""A rule: one way of asking for an intent, with alternatives, optional parts and slots."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from msgspec import Meta

from ablstream.limits import MAX_RECORD_WORDS

# Loading a snapshot checks these.
Uses = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Phrase = Annotated[str, Meta(pattern=rf"^\S+(?: \S+){{0,{MAX_RECORD_WORDS - 1}}}\Z")]


class Slot(NamedTuple):
    key: str  # a class's id, or a key of `Grammar.slots`


ANY_WORDS = Slot("…")  # a place where people say too many different things to list


@dataclass(frozen=True)
class Part:
    choices: Annotated[dict[Phrase, Uses], Meta(min_length=1)]  # "in the {room}"; commonest first
    skipped: Uses = 0  # uses without it: the part is optional if there are any
    guard: bool = False  # must be said, optional or not, for an open slot to take any words

    @property
    def optional(self) -> bool:
        return self.skipped > 0


@dataclass(frozen=True)
class Rule:
    text: str  # such as "[please] (turn | switch) off the {device}", without its rarer choices
    uses: Uses  # estimated utterances in the stream that match it, and no commoner rule
    parts: Annotated[tuple[Part, ...], Meta(min_length=1)]
    listed: Uses = 0  # the same without any words, which is all that matches unless it is `open`
    # Triples of a choice, one that people say directly after it, and how often. Choices count
    # from 1 through all the parts, and 0 is either end of the utterance.
    steps: tuple[Uses, ...] = ()

    @property
    def open(self) -> bool:
        """Whether its open slots take any words, beside the parts that guard them."""
        return any(part.guard for part in self.parts)

    def slots(self) -> Iterator[Slot]:
        for part in self.parts:
            for choice in part.choices:
                yield from (item for item in read_choice(choice) if isinstance(item, Slot))


@dataclass(frozen=True)
class Example:
    """Public words, with their slots."""

    phrase: Phrase
    slots: tuple[tuple[int, int, str], ...] = ()  # start, end and key, counting words


def write_choice(items: Iterable[str | Slot]) -> str:
    r"""Words and slots, joined by spaces. A backslash keeps a word from being read as a slot.

    >>> write_choice(["in", Slot("x7"), "{sic}"])
    'in {x7} \\{sic}'
    """
    return " ".join(
        f"{{{item.key}}}" if isinstance(item, Slot) else "\\" * (item[0] in "{\\") + item
        for item in items
    )


def read_choice(choice: str) -> list[str | Slot]:
    return [
        Slot(item[1:-1]) if item.startswith("{") else item.removeprefix("\\")
        for item in choice.split(" ")
    ]
