"""Sample utterances from a grammar."""

import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise, starmap
from typing import Generic, TypeVar

from ablstream.errors import SnapshotError
from ablstream.grammar.intents.topics import (
    PRIVATE_ANSWERS,
    lacks_public_answers,
    template_rule,
    wanted_intents,
)
from ablstream.grammar.model import Grammar, PhraseClass, Template
from ablstream.grammar.rules.rule import Example, Part, Rule, Slot, read_choice, write_choice

_LONGEST = 60  # phrases; a longer walk is started again
_ATTEMPTS = 1000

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
    members = _member_choices(grammar.classes)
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
        raise _nothing_to_say(grammar)

    return [utterance() for _ in range(count)]


def fill_templates(grammar: Grammar, count: int, seed: int) -> list[list[str]]:
    """The words of `count` utterances from the rules: less varied than the graph's, more fluent."""
    speaker, rng = Speaker(grammar, seed), random.Random(seed)
    rules = [rule for topic in wanted_intents(grammar) for rule in topic.rules]
    rules = rules if grammar.intents else [speaker.worded(t) for t in grammar.templates]
    usable = [(ways, max(rule.uses, 1)) for rule in rules if (ways := speaker.ways(rule))]
    if not usable:
        raise _nothing_to_say(grammar)
    choice = _Choice(usable)
    return [speaker.say(choice.draw(rng)).phrase.split(" ") for _ in range(count)]


# From each choice of a rule, by number, to the next one's number and items. 0 is either end.
Ways = dict[int, _Choice[tuple[int, list[str | Slot]]]]


class Speaker:
    """Says rules as people do: a choice follows another only where they were heard together."""

    def __init__(self, grammar: Grammar, seed: int) -> None:
        self._grammar, self._rng = grammar, random.Random(seed)
        self._values = _member_choices(grammar.classes | grammar.slots)

    def worded(self, template: Template) -> Rule:
        """A template of format 1, in its usual wording."""
        rule = template_rule(self._grammar, template)
        parts = (
            Part({write_choice(phrase.split(" ")): 1 for phrase in wording}) if wording else part
            for part, (_, wording) in zip(rule.parts, template.places(), strict=True)
        )
        return replace(rule, parts=tuple(parts))

    def ways(self, rule: Rule) -> Ways:
        """Empty if the rule cannot be said with listed values."""
        items = [[], *(read_choice(choice) for part in rule.parts for choice in part.choices)]
        steps = list(zip(rule.steps[::3], rule.steps[1::3], rule.steps[2::3], strict=True))
        if not steps and rule.parts and not any(part.optional for part in rule.parts):
            bounds = accumulate((len(part.choices) for part in rule.parts), initial=1)
            columns = [[0], *starmap(range, pairwise(bounds)), [0]]
            steps = [(a, b, 1) for one, other in pairwise(columns) for a in one for b in other]
        onward: defaultdict[int, list[tuple[tuple[int, list[str | Slot]], float]]] = defaultdict(
            list
        )
        for source, target, uses in sorted(steps, reverse=True):
            listed = all(isinstance(i, str) or i.key in self._values for i in items[target])
            if listed and (target in onward if target else source):
                onward[source].append(((target, items[target]), uses))
        return {source: _Choice(ways) for source, ways in onward.items()} if 0 in onward else {}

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


def _nothing_to_say(grammar: Grammar) -> SnapshotError:
    advice = PRIVATE_ANSWERS if lacks_public_answers(grammar) else "Learn from more text."
    return SnapshotError(f"The grammar has no utterance made of public phrases yet. {advice}")


def _member_choices(classes: dict[str, PhraseClass]) -> dict[str, _Choice[str]]:
    return {key: _Choice(entry.members.items()) for key, entry in classes.items() if entry.members}
