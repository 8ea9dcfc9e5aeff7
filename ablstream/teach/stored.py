"""Answers in a state. Beside its own keys, one may have the `guess` that was made before it."""

from ablstream.learn.answers import Row


def written_out(stored: list[Row] | None) -> list[Row]:
    return [{key: value for key, value in row.items() if key != "guess"} for row in stored or ()]
