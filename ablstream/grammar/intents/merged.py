"""Intents as people see them: those that share a name are one."""

from dataclasses import dataclass
from itertools import chain, zip_longest

from ablstream.grammar.model import OUT_OF_SCOPE, Grammar, Intent
from ablstream.grammar.rules.rule import Example, Rule

PRIVATE_ANSWERS = (
    "The answers are private, and too little of their wording is public. Learn more text, or "
    "publish wording that you wrote yourself with ablstream teach --public."
)


@dataclass(frozen=True)
class MergedIntent:
    ids: tuple[str, ...]  # commonest first
    name: str | None
    title: str
    uses: int
    share: float
    missed: int
    keywords: tuple[str, ...]
    examples: tuple[str, ...]
    rules: tuple[Rule, ...]  # commonest first
    taught: tuple[Example, ...]  # the answers that are public
    public: tuple[Example, ...]

    @property
    def label(self) -> str:
        return self.name or self.ids[0]


def merged_intents(grammar: Grammar) -> list[MergedIntent]:
    """Commonest first."""
    groups: dict[tuple[str | None, str], dict[str, Intent]] = {}
    for label, intent in grammar.intents.items():
        groups.setdefault((intent.name, "" if intent.name else label), {})[label] = intent
    return sorted(map(_merge, groups.values()), key=lambda intent: -intent.uses)


def wanted_intents(grammar: Grammar) -> list[MergedIntent]:
    """All but the one that teaches what to refuse."""
    return [intent for intent in merged_intents(grammar) if intent.name != OUT_OF_SCOPE]


def lacks_public_answers(grammar: Grammar) -> bool:
    """Whether intents have names, and none of those has a rule or an example."""
    named = [intent for intent in wanted_intents(grammar) if intent.name]
    return bool(named) and not any(t.rules or t.taught or t.public for t in named)


def _merge(group: dict[str, Intent]) -> MergedIntent:
    intents = list(group.values())
    keywords = filter(None, chain.from_iterable(zip_longest(*(i.keywords for i in intents))))
    return MergedIntent(
        tuple(group),
        intents[0].name,
        intents[0].title,
        sum(intent.uses for intent in intents),
        sum(intent.share for intent in intents),
        sum(intent.missed for intent in intents),
        tuple(dict.fromkeys(keywords))[: max(len(intent.keywords) for intent in intents)],
        tuple(example for intent in intents for example in intent.examples),
        tuple(sorted((rule for i in intents for rule in i.rules), key=lambda rule: -rule.uses)),
        tuple(example for i in intents for example in i.annotated[: i.taught]),
        tuple(example for i in intents for example in i.annotated[i.taught :]),
    )
