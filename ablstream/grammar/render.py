"""Write a template for people to read."""

from itertools import islice, takewhile

from ablstream.grammar.model import Grammar, PhraseClass, Template
from ablstream.text.tokenizer import join_words

_MOST_CHOICES = 3
_FAINT = 0.05  # a choice this much rarer than the commonest is not worth its space


def render_template(grammar: Grammar, template: Template) -> str:
    """Such as `(show me | list) flights from {x17} to {x17}`. A named class shows its name."""
    places = template.places()
    return " ".join(_render(label, grammar.classes[label], wording) for label, wording in places)


def as_typed(phrase: str) -> str:
    return join_words(phrase.split(" "))


def _render(label: str, entry: PhraseClass, wording: tuple[str, ...]) -> str:
    if entry.slot or entry.name or not entry.members:
        return f"{{{entry.name or label}}}"
    floor = _FAINT * next(iter(entry.members.values()))
    common = wording or takewhile(lambda phrase: entry.members[phrase] >= floor, entry.members)
    choices = list(map(as_typed, islice(common, _MOST_CHOICES + 1)))
    if len(choices) > _MOST_CHOICES:
        choices[-1] = "…"
    return choices[0] if len(choices) == 1 else f"({' | '.join(choices)})"
