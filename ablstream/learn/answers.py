"""What a person said of an utterance, and how answers are stored."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ablstream.text.tokenizer import Tokenizer

Span = tuple[int, int, str]  # start, end (excluded) and name
Row = dict[str, Any]  # an answer as it is stored and written out: offsets count characters


@dataclass(frozen=True)
class Answer:
    """Published on purpose, after masking. None means that the person did not say."""

    words: tuple[str, ...]
    intent: str | None
    slots: tuple[Span, ...] | None  # counting words; in order, and never overlapping


def load_answers(stored: Iterable[Row] | None, tokenizer: Tokenizer) -> tuple[Answer, ...]:
    """Oldest first."""
    return tuple(load_answer(row, tokenizer) for row in stored or ())


def load_answer(row: Row, tokenizer: Tokenizer) -> Answer:
    located = tokenizer.locate(row["text"])
    words = tuple(word for word, _, _ in located)
    if "slots" not in row:
        return Answer(words, row.get("intent"), None)
    slots = ((*words_touched(located, s["start"], s["end"]), s["name"]) for s in row["slots"])
    return Answer(words, row.get("intent"), tuple(slot for slot in slots if slot[0] < slot[1]))


def words_touched(located: list[tuple[str, int, int]], start: int, end: int) -> tuple[int, int]:
    """The range of words that have a character between `start` and `end`."""
    first = bisect_right(located, start, key=lambda word: word[2])
    return first, bisect_left(located, end, key=lambda word: word[1])
