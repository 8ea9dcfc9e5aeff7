"""Answers in a state. Beside its own keys, one may have the `guess` that was made before it."""

from collections.abc import Sequence

from ablstream.learn.answers import Row
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import Tokenizer, holds


def written_out(stored: list[Row] | None) -> list[Row]:
    return [{key: value for key, value in row.items() if key != "guess"} for row in stored or ()]


def without_phrase(
    stored: list[Row] | None, words: Sequence[str], tokenizer: Tokenizer
) -> list[Row]:
    """The stored answers that do not hold these words in a row."""
    phrase = fold(" ".join(words))
    return [
        r for r in stored or () if not holds(fold(" ".join(tokenizer.split(r["text"]))), phrase)
    ]
