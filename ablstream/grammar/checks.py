"""What a stored grammar must satisfy beyond its types, as nothing in a snapshot is trusted."""

from operator import lt

from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import ANY_WORDS, Rule, Slot, read_choice
from ablstream.stored_arrays import require


def check_grammar(grammar: Grammar) -> None:
    require(_is_tree(grammar), "the topics are no tree of the intents")
    keys, intents = {*grammar.classes, *grammar.slots}, grammar.intents.values()
    rules = [rule for intent in intents for rule in intent.rules]
    choices = {choice for rule in rules for part in rule.parts for choice in part.choices}
    for word in set(" ".join(choices).split()):
        [item] = read_choice(word)
        is_sound = item == ANY_WORDS or (item.key in keys if isinstance(item, Slot) else item)
        require(is_sound, "a rule's word or slot is malformed")
    require(all(map(_steps_lead_on, rules)), "a rule's steps are malformed")
    for example in (example for intent in intents for example in intent.annotated):
        for start, end, key in example.slots:
            is_sound = 0 <= start < end <= example.phrase.count(" ") + 1 and key in keys
            require(is_sound, "an example is malformed")


def _steps_lead_on(rule: Rule) -> bool:
    """So that a walk through the rule ends."""
    size = sum(len(part.choices) for part in rule.parts) + 1
    sources, targets = rule.steps[::3], rule.steps[1::3]
    return (
        len(rule.steps) % 3 == 0
        and max(targets, default=0) < size
        and all(map(lt, sources, [target or size for target in targets]))
    )


def _is_tree(grammar: Grammar) -> bool:
    """Whether the first topic holds every intent, and each later two part an earlier one."""
    nodes = [frozenset(topic.intents) for topic in grammar.topics.values()]
    whole = set(nodes[:1])
    for one, other in zip(nodes[1::2], nodes[2::2], strict=False):
        if not (one and other) or one & other or one | other not in whole:
            return False
        whole ^= {one | other, one, other}
    if not grammar.intents:
        return not nodes
    return len(nodes) % 2 == 1 and nodes[0] == grammar.intents.keys() and grammar.top_level > 0
