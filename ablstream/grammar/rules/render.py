"""Write rules for people to read."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, takewhile

from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import ANY_WORDS, Part, Slot, read_choice
from ablstream.text.tokenizer import join_words

Items = list[str | Slot]


def render_parts(
    grammar: Grammar,
    parts: Sequence[Part],
    samples: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """Such as `[please] (turn | switch) off the {device} [in the {x7: hall, den}]`.

    A slot with no name shows two values, by choice from `samples`. Without those it shows none.
    """

    turns = Counter[str]()  # a slot that comes again shows other values

    def slot(key: str) -> str:
        if key == ANY_WORDS.key:
            return f"{{{key}}}"
        entry = grammar.values_of(key)
        if entry.name or samples is None or key in grammar.slots:
            return f"{{{entry.name or key}}}"
        if entry.unknown > sum(entry.members.values()) or not entry.members:  # none is typical
            return f"{{{key}: {(*entry.patterns, ANY_WORDS.key)[0]}}}"
        # The class's other members may not fit here, so they only stand in for none.
        usual = [value for value in samples.get(key, ()) if value in entry.members]
        turns[key] += 2
        shown = usual[turns[key] - 2 : turns[key]] or [*islice(entry.members, turns[key])][-2:]
        more = [ANY_WORDS.key] * (len(shown) == 1 < len(entry.members))
        return f"{{{key}: {', '.join([*map(as_typed, shown), *more])}}}"

    def typed(items: Items) -> list[str]:
        return [slot(item.key) if isinstance(item, Slot) else item for item in items]

    return join_words(_written(list(map(read_choice, p.choices)), p.optional, typed) for p in parts)


def _written(choices: list[Items], optional: bool, typed: Callable[[Items], list[str]]) -> str:
    first, middles, last = _factored(choices) if len(choices) > 1 else (choices[0], [], [])
    if not (first or last) or (optional and not first and not all(middles)):
        text = " | ".join(join_words(typed(choice)) for choice in choices)
        return f"[{text}]" if optional else f"({text})"
    pieces, filled = typed(first), list(filter(None, middles))
    pieces += [_written(filled, not all(middles), typed)] if filled else []
    text = join_words(pieces + typed(last))
    return f"[{text}]" if optional else text


def _factored(choices: list[Items]) -> tuple[Items, list[Items], Items]:
    """What all begin with, what is left of each, and what all end with."""

    def shared(runs: Iterable[Items]) -> int:
        return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*runs, strict=False))))

    start = shared(choices)
    end = shared(choice[start:][::-1] for choice in choices)
    middles = [choice[start : len(choice) - end] for choice in choices]
    return choices[0][:start], middles, choices[0][len(choices[0]) - end :]


def as_typed(phrase: str) -> str:
    return phrase if phrase.isascii() else join_words(phrase.split(" "))
