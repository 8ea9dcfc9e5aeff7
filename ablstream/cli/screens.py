"""A grammar as lines for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

import click
from rich.cells import cell_len, set_cell_size

from ablstream.cli.terminal import printable
from ablstream.errors import InputError
from ablstream.export.report import counted
from ablstream.grammar.intents.merged import MergedIntent, merged_intents
from ablstream.grammar.intents.topics import describe_topic
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.render import as_typed, render_parts
from ablstream.grammar.rules.rule import ANY_WORDS, Rule
from ablstream.grammar.snapshot import Snapshot

_LEGEND = "(a | b) is a choice, [a] optional, {x7: a, b} a slot with some values, {…} any words."


def grammar_screen(snapshot: Snapshot, limit: int = 12) -> Iterator[str]:
    """The commonest topics, an intent of each with its rule, and then their slots."""
    grammar, topics = snapshot.grammar, snapshot.topics()
    intents, lists = merged_intents(grammar), grammar.slots | grammar.classes
    slots = [key for key, entry in lists.items() if entry.slot or entry.name]
    familiar = f", {snapshot.coverage:.0%} familiar" if snapshot.sentences else ""
    yield (
        f"Snapshot {snapshot.version}: {snapshot.sentences:,} sentences{familiar}; "
        f"{counted(len(intents), 'intent')} in {counted(len(topics), 'topic')}, "
        f"{counted(len(slots), 'slot')}."
    )
    if not (any(each.name for each in intents) or any(e.members for e in lists.values())):
        yield "Nothing to show yet: a phrase needs 3 different utterances, or 10 repeats of one."
        return
    yield from topics_screen(grammar, topics, limit)
    chosen = _one_of_each(intents, topics)[:limit]
    chosen.sort(key=lambda intent: -intent.uses)
    most = max(limit // max(len(chosen), 1), 1)
    shown = [(intent, _telling(intent)[:most]) for intent in chosen]
    lines = (line for intent, rules in shown for line in _intent_lines(intent, rules))
    yield from _section("Intents, and how people say them", lines, cut=False)
    rules = [rule for _, rules in shown for rule in rules]
    if rest := len(intents) - len(chosen):
        share = sum(each.share for each in intents) - sum(each.share for each in chosen)
        yield f"{share:>7.1%}  {rest:,} more. `show ID` opens a topic or an intent."
    if rules:
        yield from ("", click.style(_LEGEND, dim=True))

    used = {slot.key for rule in rules for slot in rule.slots() if f"{{{slot.key}" in rule.text}
    slots.sort(key=lambda key: (not lists[key].name, key not in used, -_uses(lists[key])))
    yield from _section("Slots", _class_lines(grammar, slots[: max(limit // 2, 1)]))
    if not rules:
        wording = sorted(lists.keys() - slots, key=lambda key: (-_uses(lists[key]), key))
        yield from _section("Wording", _class_lines(grammar, wording[:limit]))


def topics_screen(grammar: Grammar, topics: list[dict[str, Any]], limit: int) -> Iterator[str]:
    """Each with the names or titles of its intents."""
    heads = [printable(_heading(t["id"], t["name"], t["title"])) for t in topics[:limit]]
    width, lines = max(map(cell_len, heads), default=0), []
    for topic, head in zip(topics, heads, strict=False):
        intents = map(grammar.intents.__getitem__, topic["intents"])
        # The title of a sliver of a topic is often one odd value.
        usual = (each for each in intents if each.name or 25 * each.share >= topic["share"])
        own = (each for each in usual if each.title not in ("", topic["title"]) or each.name)
        called = dict.fromkeys(_called(each.name, each.title) for each in own)
        others = ", ".join(text for text in called if text != topic["name"])
        lines.append(f"{topic['share']:>7.1%}  {set_cell_size(head, width)}   {others}".rstrip())
    yield from _section("Topics, with phrases that are typical of them", lines)
    if rest := topics[limit:]:
        share = sum(topic["share"] for topic in rest)
        yield f"{share:>7.1%}  {len(rest):,} more. `topics` lists them all."


def detail_screen(grammar: Grammar, wanted: str, limit: int) -> Iterator[str]:
    """The topic, or the intent and the slots or classes, with this id or name."""
    intents = merged_intents(grammar)
    if wanted in grammar.topics:
        yield from _topic_screen(describe_topic(grammar, wanted), intents)
        return
    asked = [intent for intent in intents if wanted in (*intent.ids, intent.name)]
    lists = grammar.slots | grammar.classes
    keys = [key for key, entry in lists.items() if wanted in (key, entry.name)]
    if not asked and not keys:
        raise InputError(
            f"This snapshot has no topic, intent or class with the id or the name {wanted!r}."
        )
    for intent in asked:
        yield from _intent_screen(grammar, intent, limit)
    for key in keys:
        entry = lists[key]
        traits = ["a slot" if entry.slot else "wording", *["open to unknown words"] * entry.open]
        yield printable(f"{_title(key, entry)}: {', '.join(traits)}")
        for phrase, uses in entry.members.items():
            yield printable(f"{uses:>9,}  {as_typed(phrase)}")
        if entry.unknown:
            shapes = "".join(f", some like {pattern}" for pattern in entry.patterns[:1])
            yield printable(f"{entry.unknown:>9,}  (other phrases, each too rare to list{shapes})")
    rules = [rule for intent in intents for rule in intent.rules]
    using = [rule for rule in rules if keys and any(slot.key in keys for slot in rule.slots())]
    yield from _section("Rules", map(_rule_line, sorted(using, key=lambda r: -r.uses)[:limit]))


def _topic_screen(topic: dict[str, Any], intents: list[MergedIntent]) -> Iterator[str]:
    heading = _heading(topic["id"], topic["name"], topic["title"])
    yield printable(f"{heading}, {topic['share']:.1%} of the stream.")
    own = (intent for intent in intents if intent.ids[0] in topic["intents"])
    lines = (line for each in own for line in _intent_lines(each, _telling(each)[:1]))
    yield from _section("Intents, and how people say them", lines, cut=False)


def _intent_screen(grammar: Grammar, intent: MergedIntent, limit: int) -> Iterator[str]:
    title = " ".join([*intent.ids, *filter(None, [intent.name])])
    yield printable(
        f"{title}: {counted(intent.uses, 'utterance')}, {intent.share:.1%} of the stream; "
        f"about {intent.missed:,} unfamiliar."
    )
    if intent.title not in ("", intent.name):
        yield printable(f"Title: {intent.title}")
    if intent.keywords:
        yield printable(f"Keywords: {', '.join(map(as_typed, intent.keywords))}")
    rules = intent.rules[:limit]
    yield from _section("Rules, in their usual wording", map(_rule_line, rules), cut=False)
    keys = dict.fromkeys(slot.key for rule in rules for slot in rule.slots() if slot != ANY_WORDS)
    yield from _section("Slots", _class_lines(grammar, list(keys)[:limit]))
    said = [as_typed(example.phrase) for example in (*intent.taught, *intent.public)]
    yield from _section("Examples", (f"  {text}" for text in said[:limit]))
    whole = (f"{rule.uses:>9,}  {render_parts(grammar, rule.parts)}" for rule in rules)
    yield from _section("The same rules in full", whole, cut=False)


def _one_of_each(intents: list[MergedIntent], topics: list[dict[str, Any]]) -> list[MergedIntent]:
    """Named ones first. The topics take turns, as the commonest could all be of one request."""
    by_id = {intent.ids[0]: intent for intent in intents}
    queues = ([by_id[label] for label in topic["intents"] if label in by_id] for topic in topics)
    in_turn = filter(None, chain.from_iterable(zip_longest(*queues)))
    return sorted(in_turn, key=lambda intent: not intent.name)


def _telling(intent: MergedIntent) -> list[Rule]:
    """Its rules: those that hold its title first, and then by the uses whose words they list."""

    def rank(rule: Rule) -> tuple[bool, int]:
        return all(word in rule.text for word in intent.title.split()), rule.uses + 2 * rule.listed

    # A fragment with none of its own words, such as `{…} that {…}`, would say nothing of it.
    own = intent.keywords or intent.title.split()
    rules = (r for r in intent.rules if "{…}" not in r.text or any(w in r.text for w in own))
    return sorted(rules, key=rank, reverse=True)


def _intent_lines(intent: MergedIntent, rules: list[Rule]) -> Iterator[str]:
    yield f"{intent.share:>7.1%}  {_heading(intent.label, None, intent.title)}"
    taught = [as_typed(example.phrase) for example in intent.taught[:1]]
    for text in dict.fromkeys(rule.text for rule in rules) or intent.examples[:1] or taught:
        yield f"{'':11}{text}"


def _heading(label: str, name: str | None, title: str) -> str:
    """Quotes tell what people said from what a person named."""
    return f"{label}: {_called(name, title)}" if (name or title) not in ("", label) else label


def _called(name: str | None, title: str) -> str:
    return name or f'"{title}"'


def _rule_line(rule: Rule) -> str:
    return f"{rule.uses:>9,}  {rule.text}"


def _class_lines(grammar: Grammar, labels: list[str]) -> Iterator[str]:
    titles = {label: _title(label, grammar.values_of(label)) for label in labels}
    width = max(map(cell_len, titles.values()), default=0)
    for label, title in titles.items():
        entry = grammar.values_of(label)
        rare = entry.unknown / max(_uses(entry), 1)
        # A value that is lost in the noise of the commonest one's count is likely a stray.
        floor = max(entry.members.values(), default=0) ** 0.5 * (not entry.name)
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
