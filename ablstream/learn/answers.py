"""What a person said of an utterance."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """Published on purpose, after masking."""

    words: tuple[str, ...]
    intent: str | None
    slots: tuple[tuple[int, int, str], ...] | None  # start, end and name, counting words
