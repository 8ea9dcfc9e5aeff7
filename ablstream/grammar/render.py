"""Write rules and templates for people to read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile

from ablstream.grammar.model import Grammar, PhraseClass, Template
from ablstream.grammar.rules import ANY_WORDS, Part, Slot, read_choice
from ablstream.text.tokenizer import join_words

_MOST_CHOICES = 3
_POOL = 8  # a slot's values to show
_FAINT = 0.05  # a choice this much rarer than the commonest is not worth its space


def render_parts(
    grammar: Grammar,
    parts: Sequence[Part],
    samples: Mapping[str, Sequence[str]] | None = None,
    values: int = 2,
) -> str:
    """Such as `[please] (turn | switch) off the {device} [in the {x7: hall, den}]`.

    A slot with no name shows some `values`, by choice from `samples`. Without those it shows none.
    """

    turns = Counter[str]()  # a slot that comes again shows other values

    def slot(key: str) -> str:
        if key == ANY_WORDS.key:
            return f"{{{key}}}"
        entry = grammar.values_of(key)
        if entry.name or samples is None or key in grammar.slots:
            return f"{{{entry.name or key}}}"
        if not entry.members:
            return f"{{{': '.join([key, *entry.patterns[:1]])}}}"
        usual = filter(entry.members.__contains__, samples.get(key, ()))
        pool = list(dict.fromkeys(islice(chain(usual, entry.members), _POOL)))
        first = turns[key] * values % len(pool)
        turns[key] += 1
        return f"{{{key}: {', '.join(map(as_typed, pool[first : first + values]))}}}"

    def typed(choice: str) -> str:
        if "{" not in choice and "\\" not in choice:
            return as_typed(choice)
        return join_words(slot(i.key) if isinstance(i, Slot) else i for i in read_choice(choice))

    pieces = []
    for part in parts:
        text = " | ".join(map(typed, part.choices))
        pieces.append(
            f"[{text}]" if part.optional else f"({text})" if len(part.choices) > 1 else text
        )
    return join_words(pieces)


def render_template(grammar: Grammar, template: Template) -> str:
    """Such as `(show me | list) flights from {x17} to {x17}`. A named class shows its name."""
    places = template.places()
    return " ".join(_render(label, grammar.classes[label], wording) for label, wording in places)


def as_typed(phrase: str) -> str:
    return phrase if phrase.isascii() else join_words(phrase.split(" "))


def _common(choices: dict[str, int]) -> Iterator[str]:
    floor = _FAINT * next(iter(choices.values()))
    return islice(takewhile(lambda choice: choices[choice] >= floor, choices), _MOST_CHOICES)


def _render(label: str, entry: PhraseClass, wording: tuple[str, ...]) -> str:
    if entry.slot or entry.name or not entry.members:
        return f"{{{entry.name or label}}}"
    choices = list(map(as_typed, wording or _common(entry.members)))
    if not wording and len(choices) < len(entry.members):
        choices.append("…")
    return choices[0] if len(choices) == 1 else f"({' | '.join(choices)})"
