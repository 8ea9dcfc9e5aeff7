"""Compare guesses with answers. What an answer leaves unsaid is not scored."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal, get_args

from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.answers import Row, Span
from ablstream.teach.guesses import guess

RECENT = 100  # the newest answers whose guesses count: older ones tested a poorer model
_CONFUSIONS = 10

Pairs = list[tuple[Row, Row]]  # an answer, and the guess for its text
Outcome = Literal["right", "wrong", "refused"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


def try_snapshot(snapshot: Snapshot, rows: list[Row]) -> Pairs:
    return list(zip(rows, guess(snapshot, [row["text"] for row in rows]), strict=True))


def outcome(answer: Row, guessed: Row) -> Outcome | None:
    """What comes of acting on the guess. To refuse what is out of scope is right."""
    if "intent" not in answer:
        return None
    if not _is_acted_on(guessed):
        return "right" if answer["intent"] == OUT_OF_SCOPE else "refused"
    return "right" if answer["intent"] == guessed["intent"] else "wrong"


def has_right_slots(answer: Row, guessed: Row) -> bool:
    """Nothing reads the slots of what is out of scope."""
    is_scored = "slots" in answer and answer.get("intent") != OUT_OF_SCOPE
    return not is_scored or _spans(answer) == _spans(guessed)


def is_exact(answer: Row, guessed: Row) -> bool:
    return outcome(answer, guessed) in ("right", None) and has_right_slots(answer, guessed)


def score(pairs: Pairs) -> dict[str, Any]:
    """Percentages, which are None where nothing was labelled; and the commonest confusions."""
    labelled = [(answer, guessed) for answer, guessed in pairs if "intent" in answer]
    intents = [(answer["intent"], _best_guess(answer, guessed)) for answer, guessed in labelled]
    by_intent: dict[str, Pairs] = defaultdict(list)
    for answer, guessed in labelled:
        by_intent[answer["intent"]].append((answer, guessed))
    slots = [pair for a, guessed in pairs if "slots" in a for pair in _slot_pairs(a, guessed)]
    right = sum(expected == found for expected, found in slots)
    expected, found = (sum(pair[side] is not None for pair in slots) for side in (0, 1))
    return {
        "utterances": len(pairs),
        **_outcomes(labelled),
        "intent_accuracy": _percent(sum(a == b for a, b in intents), len(intents)),
        "slot_precision": _percent(right, found),
        "slot_recall": _percent(right, expected),
        "slot_f1": _percent(2 * right, expected + found),
        "exact": _percent(sum(is_exact(*pair) for pair in pairs), len(pairs)),
        "intents": {
            name: {"utterances": len(own), **_outcomes(own)}
            for name, own in sorted(by_intent.items())
        },
        "intent_confusions": _confusions(intents),
        "slot_confusions": _confusions(slots),
    }


def _is_acted_on(guessed: Row) -> bool:
    """A guesser that does not say never refuses."""
    return guessed.get("acted", True) and guessed["intent"] not in (None, OUT_OF_SCOPE)


def _best_guess(answer: Row, guessed: Row) -> str | None:
    is_rightly_refused = answer["intent"] == OUT_OF_SCOPE and not _is_acted_on(guessed)
    return OUT_OF_SCOPE if is_rightly_refused else guessed["intent"]


def _outcomes(pairs: Pairs) -> dict[str, float | None]:
    counts = Counter(outcome(*pair) for pair in pairs)
    return {kind: _percent(counts[kind], len(pairs)) for kind in OUTCOMES}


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
