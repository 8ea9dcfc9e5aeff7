"""Sample utterances from a grammar."""

import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Generic, TypeVar

from ablstream.errors import SnapshotError
from ablstream.grammar.model import Grammar

_LONGEST = 60  # phrases; a longer walk is started again
_ATTEMPTS = 1000
_NOTHING = "The grammar has no utterance made of public phrases yet. Learn from more text."

Option = TypeVar("Option")


class _Choice(Generic[Option]):
    def __init__(self, weighted: Iterable[tuple[Option, float]]) -> None:
        self._options, weights = zip(*weighted, strict=True)
        self._bounds = list(accumulate(weights))

    def draw(self, rng: random.Random) -> Option:
        place = bisect(self._bounds, rng.random() * self._bounds[-1], hi=len(self._bounds) - 1)
        return self._options[place]


def generate(grammar: Grammar, count: int, seed: int) -> list[list[str]]:
    """The words of `count` random walks through the graph, which read members by their uses."""
    members = _member_choices(grammar)
    options: defaultdict[int, list[tuple[tuple[str, int] | None, float]]] = defaultdict(list)
    for state, weight in grammar.graph.finals:
        options[state].append((None, weight))
    for source, label, target, weight in grammar.graph.arcs:
        if label in members:
            options[source].append(((label, target), weight))
    steps = {state: _Choice(weighted) for state, weighted in options.items()}
    rng = random.Random(seed)

    def utterance() -> list[str]:
        for _ in range(_ATTEMPTS):
            state, phrases = grammar.graph.start, list[str]()
            while state in steps and len(phrases) <= _LONGEST:
                step = steps[state].draw(rng)
                if step is None and phrases:
                    return " ".join(phrases).split(" ")
                if step is None:
                    break
                phrases.append(members[step[0]].draw(rng))
                state = step[1]
        raise SnapshotError(_NOTHING)

    return [utterance() for _ in range(count)]


def fill_templates(grammar: Grammar, count: int, seed: int) -> list[list[str]]:
    """The words of `count` random templates with their slots filled: less varied, more fluent."""
    members = _member_choices(grammar)
    usable = [
        (t, t.uses) for t in grammar.templates if t.classes and members.keys() >= {*t.classes}
    ]
    if not usable:
        raise SnapshotError(_NOTHING)
    templates, rng = _Choice(usable), random.Random(seed)

    def utterance() -> list[str]:
        places = templates.draw(rng).places()
        phrases = (rng.choice(own) if own else members[label].draw(rng) for label, own in places)
        return " ".join(phrases).split(" ")

    return [utterance() for _ in range(count)]


def _member_choices(grammar: Grammar) -> dict[str, _Choice[str]]:
    classes = grammar.classes.items()
    return {label: _Choice(entry.members.items()) for label, entry in classes if entry.members}
