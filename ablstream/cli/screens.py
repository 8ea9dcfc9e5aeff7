"""A grammar as lines for a terminal."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

import click
from rich.cells import cell_len, set_cell_size

from ablstream.cli.terminal import printable
from ablstream.errors import InputError
from ablstream.export.report import counted
from ablstream.grammar.intents.topics import Topic, merged_intents
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.render import as_typed, render_parts
from ablstream.grammar.rules.rule import ANY_WORDS, Rule
from ablstream.grammar.snapshot import Snapshot

_REPEATED = 0.3  # what a keyword is worth again, once an intent on the screen has it
_NAMED = 4  # a named intent is shown before one that is up to this many times commoner
_KEYWORDS = 4
_STRAY = 0.02  # a value this much rarer than its slot's commonest is not shown beside it
_LEGEND = "(a | b) is a choice, [a] optional, {x7: a, b} a slot with some values, {…} any words."


def grammar_screen(snapshot: Snapshot, limit: int = 12) -> Iterator[str]:
    """Common intents of different sorts with their rules, and then their slots."""
    grammar = snapshot.grammar
    topics, lists = merged_intents(grammar), grammar.slots | grammar.classes
    slots = [key for key, entry in lists.items() if entry.slot or entry.name]
    familiar = f", {snapshot.coverage:.0%} familiar" if snapshot.sentences else ""
    yield (
        f"Snapshot {snapshot.version}: {snapshot.sentences:,} sentences{familiar}; "
        f"{counted(len(topics), 'intent')}, {counted(len(slots), 'slot')}."
    )
    if not (any(topic.name for topic in topics) or any(e.members for e in lists.values())):
        yield "Nothing to show yet: a phrase needs 3 different utterances, or 10 repeats of one."
        return
    chosen = _varied(topics, limit)
    most = max(limit // max(len(chosen), 1), 1)
    shown = [(topic, _telling(topic.rules)[:most]) for topic in chosen]
    lines = (line for topic, rules in shown for line in _intent_lines(topic, rules))
    yield from _section("What people ask, and how they say it", lines, cut=False)
    rules = [rule for _, rules in shown for rule in rules]
    if rest := len(topics) - len(chosen):
        share = sum(topic.share for topic in topics) - sum(topic.share for topic in chosen)
        yield f"{share:>7.1%}  {rest:,} more. See them with --limit, and one in full by its id."
    if rules:
        yield from ("", click.style(_LEGEND, dim=True))

    used = {slot.key for rule in rules for slot in rule.slots() if f"{{{slot.key}" in rule.text}
    slots.sort(key=lambda key: (not lists[key].name, key not in used, -_uses(lists[key])))
    yield from _section("Slots", _class_lines(grammar, slots[: max(limit // 2, 1)]))
    if not rules:
        wording = sorted(lists.keys() - slots, key=lambda key: (-_uses(lists[key]), key))
        yield from _section("Wording", _class_lines(grammar, wording[:limit]))


def detail_screen(grammar: Grammar, wanted: str, limit: int) -> Iterator[str]:
    """The intent, and the slots or classes, with this id or name."""
    topics = merged_intents(grammar)
    asked = [topic for topic in topics if wanted in (*topic.ids, topic.name)]
    lists = grammar.slots | grammar.classes
    keys = [key for key, entry in lists.items() if wanted in (key, entry.name)]
    if not asked and not keys:
        raise InputError(
            f"This snapshot has no intent or class with the id or the name {wanted!r}."
        )
    for topic in asked:
        yield from _intent_screen(grammar, topic, limit)
    for key in keys:
        entry = lists[key]
        traits = ["a slot" if entry.slot else "wording", *["open to unknown words"] * entry.open]
        yield printable(f"{_title(key, entry)}: {', '.join(traits)}")
        for phrase, uses in entry.members.items():
            yield printable(f"{uses:>9,}  {as_typed(phrase)}")
        if entry.unknown:
            shapes = "".join(f", some like {pattern}" for pattern in entry.patterns[:1])
            yield printable(f"{entry.unknown:>9,}  (other phrases, each too rare to list{shapes})")
    rules = [rule for topic in topics for rule in topic.rules]
    using = [rule for rule in rules if keys and any(slot.key in keys for slot in rule.slots())]
    yield from _section("Rules", map(_rule_line, sorted(using, key=lambda r: -r.uses)[:limit]))


def _intent_screen(grammar: Grammar, topic: Topic, limit: int) -> Iterator[str]:
    title = " ".join([*topic.ids, *filter(None, [topic.name])])
    yield printable(
        f"{title}: {counted(topic.uses, 'utterance')}, {topic.share:.1%} of the stream; "
        f"about {topic.missed:,} unfamiliar."
    )
    if topic.keywords:
        yield printable(f"Keywords: {', '.join(map(as_typed, topic.keywords))}")
    rules = topic.rules[:limit]
    yield from _section("Rules, in their usual wording", map(_rule_line, rules), cut=False)
    keys = dict.fromkeys(slot.key for rule in rules for slot in rule.slots() if slot != ANY_WORDS)
    yield from _section("Slots", _class_lines(grammar, list(keys)[:limit]))
    said = [as_typed(example.phrase) for example in (*topic.taught, *topic.public)]
    yield from _section("Examples", (f"  {text}" for text in said[:limit]))
    whole = (f"{rule.uses:>9,}  {render_parts(grammar, rule.parts)}" for rule in rules)
    yield from _section("The same rules in full", whole, cut=False)


def _varied(topics: list[Topic], limit: int) -> list[Topic]:
    """The commonest could all be variants of one request, so each must add something new."""
    if len(topics) <= limit:
        return topics
    waiting, chosen, seen = list(topics), [], Counter[str]()

    def worth(topic: Topic) -> float:
        words = topic.keywords[:_KEYWORDS]
        novelty = _REPEATED ** sum(seen[word] for word in words)
        # How much of it the rules say, as an intent with none tells a reader little.
        said = sum(rule.uses + rule.listed for rule in topic.rules[:2]) + 1
        return (
            topic.uses * _NAMED
            if topic.name
            else (topic.uses * min(said, topic.uses)) ** 0.5 * novelty
        )

    for _ in range(limit):
        chosen.append(waiting.pop(max(range(len(waiting)), key=lambda n: worth(waiting[n]))))
        seen.update(chosen[-1].keywords[:_KEYWORDS])
    return sorted(chosen, key=lambda topic: -topic.uses)


def _telling(rules: Iterable[Rule]) -> list[Rule]:
    """Common rules first, but those that list their words before those that take any."""
    return sorted(rules, key=lambda rule: -(rule.uses + 2 * rule.listed))


def _intent_lines(topic: Topic, rules: list[Rule]) -> Iterator[str]:
    keywords = ", ".join(map(as_typed, topic.keywords[:_KEYWORDS]))
    yield f"{topic.share:>7.1%}  {topic.title}{keywords and ': '}{keywords}"
    taught = [as_typed(example.phrase) for example in topic.taught[:1]]
    for text in [rule.text for rule in rules] or topic.examples[:1] or taught:
        yield f"{'':11}{text}"


def _rule_line(rule: Rule) -> str:
    return f"{rule.uses:>9,}  {rule.text}"


def _class_lines(grammar: Grammar, labels: list[str]) -> Iterator[str]:
    titles = {label: _title(label, grammar.values_of(label)) for label in labels}
    width = max(map(cell_len, titles.values()), default=0)
    for label, title in titles.items():
        entry = grammar.values_of(label)
        rare = entry.unknown / max(_uses(entry), 1)
        floor = _STRAY * max(entry.members.values(), default=0) * (not entry.name)
        usual = [as_typed(phrase) for phrase, uses in entry.members.items() if uses >= floor]
        members = ", ".join(usual + ["…"] * (len(usual) < len(entry.members)))
        if entry.patterns and not members:
            members = f"(private codes like {', '.join(entry.patterns)})"
        elif rare > 0.5:
            members = f"(mostly rare phrases) {members}" if members else "(rare phrases)"
        yield f"{_uses(entry):>9,}  {set_cell_size(title, width)}  {members}"


def _section(heading: str, lines: Iterable[str], cut: bool = True) -> Iterator[str]:
    width = shutil.get_terminal_size((100, 24)).columns
    for number, line in enumerate(map(printable, lines)):
        if not number:
            yield from ("", click.style(heading, bold=True))
        if cell_len(line) <= width:
            yield line
        elif cut:
            yield _shorten(line, width)
        else:
            yield from textwrap.wrap(
                line, width, subsequent_indent=" " * 13, break_on_hyphens=False
            )


def _shorten(line: str, width: int) -> str:
    """Cut after a whole member where there is one, so that no half word looks like a member."""
    fitting = set_cell_size(line[: 4 * width], width - 2)
    head, comma, _ = fitting.rpartition(", ")
    return f"{head}, …" if comma else f"{fitting} …"


def _title(label: str, entry: PhraseClass) -> str:
    return f"{label} {entry.name}" if entry.name not in (None, label) else label


def _uses(entry: PhraseClass) -> int:
    return sum(entry.members.values()) + entry.unknown
