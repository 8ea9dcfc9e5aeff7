"""The part of a rule that is worth reading first."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise

from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.render import render_parts
from ablstream.grammar.rules.rule import ANY_WORDS, Part, write_choice

_MOST_CHOICES = 3
_LINE = 88  # characters
_FAINT = 0.2  # a variant this much rarer than the usual wording is not shown
_OPTIONAL = 0.5  # a part is shown as optional if it is skipped this often for each use
_LENGTH = 1.5  # the power of its length by which a way through a rule is preferred
_ANY = write_choice([ANY_WORDS])  # it pools many wordings, and tells a reader of none


def rule_text(
    grammar: Grammar, parts: tuple[Part, ...], steps: tuple[int, ...], samples: dict[str, list[str]]
) -> str:
    """The usual wording, with as many choices and sample values as fit a line."""
    usual = _usual_wording(parts, steps)
    text = render_parts(grammar, usual, samples)
    for most in (_MOST_CHOICES, 2, 1):
        if len(text) > _LINE:
            fewer = [Part(dict(islice(p.choices.items(), most)), p.skipped) for p in usual]
            text = render_parts(grammar, fewer, samples, 1)
    return text


def _usual_wording(parts: tuple[Part, ...], steps: tuple[int, ...]) -> list[Part]:
    """The most trodden way through a rule, with what people put in the place of each choice."""
    texts = ["", *(choice for part in parts for choice in part.choices)]
    part_of = [-1, *(number for number, part in enumerate(parts) for _ in part.choices)]
    onward: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for source, target, uses in zip(steps[::3], steps[1::3], steps[2::3], strict=True):
        onward[source][target] = uses * (_FAINT if _ANY in (texts[source], texts[target]) else 1)
    # From each choice to the end: the uses of the way's rarest step, its tokens, and the way.
    # Short ways are the most trodden and say least, so length counts too.
    best: dict[int, tuple[float, int, tuple[int, ...]]] = {0: (float("inf"), 0, (0,))}
    for source in sorted(onward, reverse=True):
        size = len(texts[source].split()) * (texts[source] != _ANY)
        ways = [
            (min(uses, best[target][0]), size + best[target][1], (source, *best[target][2]))
            for target, uses in onward[source].items()
            if target in best
        ]
        if ways:
            best[source] = max(ways, key=lambda way: way[0] * (way[1] + 1) ** _LENGTH)
    path = best[0][2]
    if len(path) < 3:
        return [
            Part(dict(islice(part.choices.items(), 1)), part.skipped)
            for part in parts
            if sum(part.choices.values()) > part.skipped
        ]

    def between(before: int, after: int) -> dict[int, float]:
        """The choices that people say between these two, commonest first."""
        found = [
            (-min(uses, onward[choice][after]), choice)
            for choice, uses in onward[before].items()
            if choice and after in onward[choice]
        ]
        return {choice: -uses for uses, choice in sorted(found)}

    def shown(choices: dict[int, float], part: int, floor: float) -> dict[str, int]:
        alike = (
            (texts[c], round(n)) for c, n in choices.items() if part_of[c] == part and n >= floor
        )
        return dict(islice(alike, _MOST_CHOICES))

    def wording() -> Iterator[Part]:
        for place, (before, choice) in enumerate(pairwise(path)):
            if extra := {c: n for c, n in between(before, choice).items() if texts[c] != _ANY}:
                first = part_of[next(iter(extra))]
                if added := shown(extra, first, _FAINT * onward[before][choice]):
                    yield Part(added, 1)
            if choice:
                rivals = between(before, after := path[place + 2])
                floor, skipped = _FAINT * rivals[choice], onward[before].get(after, 0)
                choices = shown({choice: rivals[choice]} | rivals, part_of[choice], floor)
                yield Part(choices, int(skipped >= _OPTIONAL * rivals[choice]))

    return list(wording())
