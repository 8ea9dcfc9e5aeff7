"""What a stored rule must satisfy beyond its types, as nothing in a snapshot is trusted."""

from operator import lt

from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import ANY_WORDS, Rule, Slot, read_choice

MOST_USES = 2**63


def rules_are_sound(grammar: Grammar) -> bool:
    keys = {*grammar.classes, *grammar.slots}
    intents = grammar.intents.values()
    rules = [rule for intent in intents for rule in intent.rules]
    examples = [example for intent in intents for example in intent.annotated]
    parts = [part for rule in rules for part in rule.parts]
    choices = {choice for part in parts for choice in part.choices}
    phrases = choices.union(grammar.openings, grammar.closings, (e.phrase for e in examples))
    uses = [n for part in parts for n in (part.skipped, *part.choices.values())]
    uses += [n for each in rules for n in (each.uses, each.listed)]
    uses += [n for intent in intents for n in (intent.uses, intent.missed, intent.taught)]
    uses += [*grammar.openings.values(), *grammar.closings.values(), 0]
    items = read_choice(" ".join({word for choice in choices for word in choice.split()}))
    return (
        all(phrase and phrase.split() == phrase.split(" ") for phrase in phrases)
        and all(item == ANY_WORDS or item.key in keys for item in items if isinstance(item, Slot))
        and (not choices or all(items))
        and 0 <= min(uses) <= max(uses) < MOST_USES
        and all(part.choices for part in parts)
        and all(map(_steps_lead_on, rules))
        and all(
            0 <= start < end <= example.phrase.count(" ") + 1 and key in keys
            for example in examples
            for start, end, key in example.slots
        )
    )


def _steps_lead_on(rule: Rule) -> bool:
    """So that a walk through the rule ends."""
    size = sum(len(part.choices) for part in rule.parts) + 1
    sources, targets = rule.steps[::3], rule.steps[1::3]
    return (
        size > 1
        and len(rule.steps) % 3 == 0
        and min(rule.steps, default=0) >= 0
        and max(sources + targets, default=0) < size
        and all(map(lt, sources, (target or size for target in targets)))
    )
