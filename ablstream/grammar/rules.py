"""A rule: one way of asking for an intent, with alternatives, optional parts and slots."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    phrases: tuple[str, ...] = ()  # alternative wordings, commonest first
    slot: str | None = None  # or else a class's id, or the name of a taught slot
    optional: bool = False


@dataclass(frozen=True)
class Rule:
    text: str  # such as "[please] (turn | switch) off the {device}"
    uses: int  # estimated utterances in the stream
    parts: tuple[Part, ...]
