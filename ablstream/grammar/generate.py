"""Say rules at random."""

import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Generic, TypeVar

from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.rule import Example, Rule, Slot, read_choice

Option = TypeVar("Option")
_Next = tuple[int, list[str | Slot]]


class Choice(Generic[Option]):
    def __init__(self, weighted: Iterable[tuple[Option, float]]) -> None:
        self._options, weights = zip(*weighted, strict=True)
        self._bounds = list(accumulate(weights))

    def draw(self, rng: random.Random) -> Option:
        place = bisect(self._bounds, rng.random() * self._bounds[-1], hi=len(self._bounds) - 1)
        return self._options[place]


# From each choice of a rule, by number, to the next one's number and items. 0 is either end.
Ways = dict[int, Choice[_Next]]


class Speaker:
    """Says rules as people do: a choice follows another only where they were heard together."""

    def __init__(self, grammar: Grammar, seed: int) -> None:
        self._grammar, self._rng = grammar, random.Random(seed)
        self._values = member_choices(grammar.classes | grammar.slots)

    def ways(self, rule: Rule) -> Ways:
        """Empty if the rule cannot be said with listed values."""
        items = [[], *(read_choice(choice) for part in rule.parts for choice in part.choices)]
        steps = list(zip(rule.steps[::3], rule.steps[1::3], rule.steps[2::3], strict=True))
        onward = defaultdict[int, list[tuple[_Next, float]]](list)
        for source, target, uses in sorted(steps, reverse=True):
            listed = all(isinstance(i, str) or i.key in self._values for i in items[target])
            if listed and (target in onward if target else source):
                onward[source].append(((target, items[target]), uses))
        return {source: Choice(ways) for source, ways in onward.items()} if 0 in onward else {}

    def say(self, ways: Ways) -> Example:
        words: list[str] = []
        slots = []
        choice, items = ways[0].draw(self._rng)
        while choice:
            for item in items:
                if isinstance(item, Slot):
                    value = self._values[item.key].draw(self._rng).split(" ")
                    slots.append((len(words), len(words) + len(value), item.key))
                words += value if isinstance(item, Slot) else [item]
            choice, items = ways[choice].draw(self._rng)
        return Example(" ".join(words), tuple(slots))


def member_choices(classes: dict[str, PhraseClass]) -> dict[str, Choice[str]]:
    return {key: Choice(entry.members.items()) for key, entry in classes.items() if entry.members}
