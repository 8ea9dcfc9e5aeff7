"""Compare guesses with answers. What an answer leaves unsaid is not scored."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.answers import Row, Span
from ablstream.teach.guesses import guess

_CONFUSIONS = 10

Pairs = list[tuple[Row, Row]]  # an answer, and the guess for its text


def try_snapshot(snapshot: Snapshot, rows: list[Row]) -> Pairs:
    return list(zip(rows, guess(snapshot, [row["text"] for row in rows]), strict=True))


def rightness(answer: Row, guessed: Row) -> tuple[bool, bool]:
    """Whether the intent is right, and whether the slots are."""
    return (
        "intent" not in answer or answer["intent"] == guessed["intent"],
        "slots" not in answer or _spans(answer) == _spans(guessed),
    )


def is_exact(answer: Row, guessed: Row) -> bool:
    return all(rightness(answer, guessed))


def score(pairs: Pairs) -> dict[str, Any]:
    """Percentages, which are None where nothing was labelled; and the commonest confusions."""
    intents = [(a["intent"], guessed["intent"]) for a, guessed in pairs if "intent" in a]
    slots = [pair for a, guessed in pairs if "slots" in a for pair in _slot_pairs(a, guessed)]
    right = sum(expected == found for expected, found in slots)
    expected, found = (sum(pair[side] is not None for pair in slots) for side in (0, 1))
    return {
        "utterances": len(pairs),
        "intent_accuracy": _percent(sum(a == b for a, b in intents), len(intents)),
        "slot_precision": _percent(right, found),
        "slot_recall": _percent(right, expected),
        "slot_f1": _percent(2 * right, expected + found),
        "exact": _percent(sum(is_exact(*pair) for pair in pairs), len(pairs)),
        "intent_confusions": _confusions(intents),
        "slot_confusions": _confusions(slots),
    }


def _spans(row: Row) -> set[Span]:
    return {(slot["start"], slot["end"], slot["name"]) for slot in row["slots"]}


def _slot_pairs(answer: Row, guessed: Row) -> list[tuple[str | None, str | None]]:
    """For each span that either marks, the name that each gives it."""
    expected, found = ({span[:2]: span[2] for span in _spans(row)} for row in (answer, guessed))
    return [(expected.get(span), found.get(span)) for span in sorted(expected | found)]


def _confusions(pairs: Iterable[tuple[str | None, str | None]]) -> list[dict[str, Any]]:
    wrong = Counter(pair for pair in pairs if pair[0] != pair[1]).most_common(_CONFUSIONS)
    return [{"expected": pair[0], "found": pair[1], "count": count} for pair, count in wrong]


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 2) if whole else None
