"""What changed between two snapshots. Counts always move, so only presence is compared."""

from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

from ablstream.grammar.intents.merged import merged_intents
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.rule import ANY_WORDS, Rule, Slot, read_choice
from ablstream.grammar.snapshot import Snapshot

T = TypeVar("T")


@dataclass(frozen=True)
class Changes(Generic[T]):
    new: T
    lost: T


@dataclass(frozen=True)
class ChangedIntent:
    id: str
    name: str | None
    uses: int
    keywords: tuple[str, ...]
    rule: str | None  # its commonest


@dataclass(frozen=True)
class ChangedRule:
    intent: str  # its name, or else its id
    text: str
    uses: int


@dataclass(frozen=True)
class Diff:
    """Everything is listed commonest first."""

    versions: tuple[int, int]
    coverage: tuple[float, float]
    intents: Changes[list[ChangedIntent]]
    rules: Changes[list[ChangedRule]]  # of the intents that both snapshots have
    classes: Changes[dict[str, list[str]]]  # id -> all its members
    members: dict[str, Changes[list[str]]]  # of the classes that both snapshots have
    renamed: dict[str, tuple[str | None, str | None]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def diff_snapshots(old: Snapshot, new: Snapshot) -> Diff:
    """Classes and intents are matched by id, which means the same one only within one state."""
    before, after = old.grammar.classes, new.grammar.classes
    shared = [(label, before[label], after[label]) for label in after if label in before]
    named = [(label, was.name, now.name) for label, was, now in shared]
    earlier, later = old.grammar.intents, new.grammar.intents
    named += [(key, earlier[key].name, later[key].name) for key in later if key in earlier]
    new_intents, new_rules = _intents_only_in(new.grammar, old.grammar)
    lost_intents, lost_rules = _intents_only_in(old.grammar, new.grammar)
    return Diff(
        versions=(old.version, new.version),
        coverage=(old.coverage, new.coverage),
        intents=Changes(new_intents, lost_intents),
        rules=Changes(new_rules, lost_rules),
        classes=Changes(_classes_only_in(after, before), _classes_only_in(before, after)),
        members={
            label: Changes(_members_only_in(now, was), _members_only_in(was, now))
            for label, was, now in shared
            if was.members.keys() != now.members.keys()
        },
        renamed={label: (was, now) for label, was, now in named if was != now},
    )


def uncovered_of(snapshot: Snapshot) -> dict[str, Any]:
    """How much of its stream is unfamiliar to a snapshot, on what topics, and in what words."""
    topics = sorted(merged_intents(snapshot.grammar), key=lambda topic: -topic.missed)
    return {
        "version": snapshot.version,
        "coverage": snapshot.coverage,
        "missed": round((1 - snapshot.coverage) * snapshot.sentences),
        "topics": [
            {
                "id": t.ids[0],
                "name": t.name,
                "keywords": t.keywords,
                "missed": t.missed,
                "uses": t.uses,
            }
            for t in topics
            if t.missed
        ],
        "uncovered": [{"text": text, "count": count} for text, count in snapshot.uncovered],
    }


def _intents_only_in(one: Grammar, other: Grammar) -> tuple[list[ChangedIntent], list[ChangedRule]]:
    """Rules are cut a little differently each time, so only those with other wording count."""
    others = merged_intents(other)
    places = {key: n for n, topic in enumerate(others) for key in (*topic.ids, (topic.name,))}
    places.pop((None,), None)
    intents, rules = [], []
    for topic in merged_intents(one):
        same = {places[key] for key in (*topic.ids, (topic.name,)) if key in places}
        if not same:
            rule = topic.rules[0].text if topic.rules else None
            intents.append(
                ChangedIntent(topic.ids[0], topic.name, topic.uses, topic.keywords, rule)
            )
            continue
        known = _vocabulary(other, [rule for n in same for rule in others[n].rules])
        for found in topic.rules:
            usual = (next(iter(part.choices)) for part in found.parts if not part.optional)
            items = (item for choice in usual for item in read_choice(choice))
            if not all(item in known or _is_known(one, item, known) for item in items):
                rules.append(ChangedRule(topic.label, found.text, found.uses))
    return intents, sorted(rules, key=lambda rule: -rule.uses)


def _vocabulary(grammar: Grammar, rules: list[Rule]) -> set[str | Slot]:
    """The words and slots of these rules, with the words of those slots' values."""
    choices = {choice for rule in rules for part in rule.parts for choice in part.choices}
    items = {item for choice in choices for item in read_choice(choice)}
    slots = [item.key for item in items if isinstance(item, Slot) and item != ANY_WORDS]
    return items.union(*(" ".join(grammar.values_of(key).members).split() for key in slots))


def _is_known(grammar: Grammar, item: str | Slot, words: set[str | Slot]) -> bool:
    """Whether a slot only stands where its values stood before."""
    if not isinstance(item, Slot):
        return False
    members = () if item == ANY_WORDS else grammar.values_of(item.key).members
    return not members or any(words.issuperset(member.split(" ")) for member in members)


def _classes_only_in(
    one: dict[str, PhraseClass], other: dict[str, PhraseClass]
) -> dict[str, list[str]]:
    return {label: list(found.members) for label, found in one.items() if label not in other}


def _members_only_in(one: PhraseClass, other: PhraseClass) -> list[str]:
    return [member for member in one.members if member not in other.members]
