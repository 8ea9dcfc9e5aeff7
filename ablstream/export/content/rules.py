"""The intents' rules as one format can write them, with a report on the rest."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod
from typing import NamedTuple

from ablstream.errors import ExportError
from ablstream.export.report import Report, counted
from ablstream.export.words.lists import Entry, Speller, affix_splitter
from ablstream.export.words.names import rule_names
from ablstream.grammar.intents.merged import (
    PRIVATE_ANSWERS,
    MergedIntent,
    lacks_public_answers,
    wanted_intents,
)
from ablstream.grammar.model import PhraseClass
from ablstream.grammar.rules.rule import ANY_WORDS, Part, Rule, Slot, read_choice
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.values.model import NO_VALUES

OPENING, CLOSING = "opening", "closing"  # the names of their lists

Items = tuple[str | Entry, ...]  # spelled runs of words, and lists


class Column(NamedTuple):
    choices: list[tuple[Items, int]]  # with their uses
    skipped: int  # uses without it
    guard: bool = False

    @property
    def uses(self) -> int:
        return sum(uses for _, uses in self.choices)

    def written(
        self, refer: Callable[[str], str] = str, quote: Callable[[str], str] = str
    ) -> list[tuple[str, int]]:
        """The choices with their uses, given how to refer to a list and to quote words."""
        return [
            (" ".join(refer(i.name) if isinstance(i, Entry) else quote(i) for i in items), uses)
            for items, uses in self.choices
        ]


class Pattern(NamedTuple):
    share: float  # of the stream
    columns: list[Column]
    rule: Rule

    def entries(self) -> Iterator[Entry]:
        for column in self.columns:
            yield from (i for items, _ in column.choices for i in items if isinstance(i, Entry))

    def own(self) -> list[Column]:
        """Without the opening and the closing, for formats that write those around all rules."""
        return [column for column in self.columns if not is_filler(column.choices[0][0][0])]

    def briefly(self) -> "Pattern":
        """Only the commonest choice of each part that is said more often than not."""
        said = [c for c in self.columns if c.uses > c.skipped] or [
            max(self.columns, key=lambda c: c.uses)
        ]
        share = prod(
            (c.choices[0][1] if c in said else c.skipped) / max(c.uses + c.skipped, 1)
            for c in self.columns
        )
        return Pattern(self.share * share, [Column(c.choices[:1], 0) for c in said], self.rule)


Ranked = list[tuple[str, Pattern]]  # with the names of their intents; commonest first


@dataclass(frozen=True)
class RuleSet:
    intents: dict[str, list[Pattern]]  # by rule name; commonest first
    topics: dict[str, MergedIntent]  # by the same names
    lists: dict[str, Entry]  # those that the patterns use
    report: Report


def is_filler(item: str | Entry) -> bool:
    return isinstance(item, Entry) and item.name in (OPENING, CLOSING)


def select_rules(
    snapshot: Snapshot,
    speller: Speller,
    limit: int | None = None,
    *,
    named_only: bool = False,
    chosen: tuple[str, ...] = (),
    wildcards: bool = False,
    fit: Callable[[Ranked], Ranked] = lambda ranked: ranked,
) -> RuleSet:
    """The commonest rules, as `fit` cuts them down.

    With `wildcards` the format reads any words and catalogues, so a list may be empty.
    """
    grammar, patterns = snapshot.grammar, _Patterns(snapshot, speller, wildcards)
    topics = {patterns.names[topic.ids[0]]: topic for topic in wanted_intents(grammar)}
    if missing := set(chosen).difference(*((t.name, *t.ids) for t in topics.values())):
        raise ExportError(f"No intent to export has the name or the id {min(missing)!r}.")
    topics = {key: t for key, t in topics.items() if not chosen or {t.name, *t.ids} & {*chosen}}
    unnamed = [name for name, topic in topics.items() if named_only and not topic.name]
    if unnamed and len(unnamed) == len(topics):
        raise ExportError(
            "No intent has a name yet. Name one (ablstream show lists them; then ablstream name "
            f"{unnamed[0]} NAME), teach some, or give --all-intents to write them under their ids."
        )
    topics = {name: topic for name, topic in topics.items() if topic.name or not named_only}
    rules = [(name, rule) for name, topic in topics.items() for rule in topic.rules]
    ranked = [(name, pattern) for name, rule in rules if (pattern := patterns.of(rule))]
    ranked.sort(key=lambda entry: -entry[1].share)
    left_out = speller.left_out()
    if not ranked:
        raise nothing_to_export(snapshot, left_out)

    kept = ranked[:limit] if limit else fit(ranked)
    intents: dict[str, list[Pattern]] = {}
    for name, pattern in kept:
        intents.setdefault(name, []).append(pattern)
    used = {entry for _, pattern in kept for entry in pattern.entries()}
    coverage = sum(pattern.share for _, pattern in kept)
    if unnamed:
        left_out += (f"{counted(len(unnamed), 'intent')} with no name (see --all-intents)",)
    if wordless := len(topics.keys() - dict(ranked)):
        left_out += (f"{counted(wordless, 'intent')} with too little public wording for a rule",)
    if rarer := len({id(p) for _, p in ranked} - {id(p) for _, p in kept}):
        lost = sum(pattern.share for _, pattern in ranked) - coverage
        left_out += (f"{counted(rarer, 'rarer rule')}, about {lost:.1%} of the stream",)
    closed = (pattern for _, pattern in kept if not (wildcards and pattern.rule.open))
    if any(entry.source.open for pattern in closed for entry in pattern.entries()):
        left_out += ("values of open slots that are too rare to list",)
    holds = f"{counted(len(kept), 'rule')} of {counted(len(intents), 'intent')}"
    lists = {key: entry for key, entry in patterns.lists.items() if entry in used}
    return RuleSet(intents, topics, lists, Report(holds, min(coverage, 1.0), left_out))


def nothing_to_export(snapshot: Snapshot, left_out: tuple[str, ...]) -> ExportError:
    if not left_out and lacks_public_answers(snapshot.grammar):
        return ExportError(f"There is nothing to write. {PRIVATE_ANSWERS}")
    if not any(phrase_class.members for phrase_class in snapshot.grammar.classes.values()):
        return ExportError("The grammar has no phrases yet. It needs more text.")
    if not left_out:
        return ExportError("There is no rule to write yet. It needs more text, or public answers.")
    reasons = "".join(f" Left out: {line}." for line in left_out)
    return ExportError(f"No sentence of the grammar can be written in this format.{reasons}")


class _Patterns:
    def __init__(self, snapshot: Snapshot, speller: Speller, wildcards: bool) -> None:
        self._grammar = grammar = snapshot.grammar
        self._speller, self._wildcards, self._split = speller, wildcards, affix_splitter(snapshot)
        self._values = snapshot.values if wildcards and snapshot.values else NO_VALUES
        self.names, self._sentences = rule_names(grammar), max(snapshot.sentences, 1)
        self.lists = {ANY_WORDS.key: Entry("words", "words", {}, 0, PhraseClass({}, True, True))}
        self._kept: dict[Entry, float] = {self.lists[ANY_WORDS.key]: 1.0}
        self._choices: dict[str, Items | None] = {}
        self._edges = (
            self._filler(OPENING, grammar.openings),
            self._filler(CLOSING, grammar.closings),
        )

    def of(self, rule: Rule) -> Pattern | None:
        """None if the format cannot write one of the parts that it needs."""
        wild = self._wildcards and rule.open
        columns, share = [], (rule.uses if wild else rule.listed) / self._sentences
        for part in rule.parts:
            column, kept = self._column(part, wild)
            if not column.choices and not part.optional:
                return None
            columns += [column] * bool(column.choices)
            share *= kept
        return (
            Pattern(share, [*self._edges[0], *columns, *self._edges[1]], rule) if columns else None
        )

    def _column(self, part: Part, wild: bool) -> tuple[Column, float]:
        """With the share of the part's matches that remain."""
        choices: Counter[Items] = Counter()
        kept = total = float(part.skipped)
        for choice, uses in part.choices.items():
            if choice not in self._choices:
                self._choices[choice] = self._items(choice, uses)
            items = self._choices[choice]
            entries = [item for item in items or () if isinstance(item, Entry)]
            total += uses
            kept += uses * prod(map(self._kept.__getitem__, entries)) if items else 0
            if items and all(self._readable(entry, wild) for entry in entries):
                choices[items] += uses
        return Column(list(choices.items()), part.skipped, part.guard), kept / max(total, 1)

    def _readable(self, entry: Entry, wild: bool) -> bool:
        has_values = entry.members or entry.is_number or self._speller.has_codes(entry.source)
        return bool(has_values or (wild and entry.source.open))

    def _items(self, choice: str, uses: int) -> Items | None:
        items: list[str | Entry] = []
        for is_slot, run in groupby(read_choice(choice), lambda item: isinstance(item, Slot)):
            if is_slot:
                items += (self._list(slot.key) for slot in run if isinstance(slot, Slot))
            elif text := self._speller.attempt(" ".join(map(str, run)), uses):
                items.append(text)
            else:
                return None
        return tuple(items)

    def _list(self, key: str) -> Entry:
        if key not in self.lists:
            source = self._grammar.values_of(key)
            entry = self._speller.entry(self.names[key], source)
            meant = self._speller.catalogue(self._values, entry.slot)
            type, _ = self._values.types.get(self._values.owner(entry.slot), (None, None))
            parts = [self._split(entry.slot, text) for text in entry.members if self._wildcards]
            meant |= {a + v + b: meant.get(v) or v for a, v, b in parts if a or b}
            ways = (way for way in (*meant, *(v for _, v, _ in parts)) if way not in entry.members)
            entry = self.lists[key] = replace(
                entry,
                members=entry.members | dict.fromkeys(ways, 0),
                meanings=meant,
                is_number=type == "number",
                affixes=tuple(tuple(sorted({p[side] for p in parts} - {""})) for side in (0, -1)),
            )
            # A rule's `listed` counts the unlisted values that fit a pattern.
            counts_unknown = source.patterns and not self._speller.has_codes(source)
            total = sum(source.members.values()) + source.unknown * bool(counts_unknown)
            self._kept[entry] = min(sum(entry.members.values()) / total, 1.0) if total else 1.0
        return self.lists[key]

    def _filler(self, name: str, phrases: dict[str, int]) -> list[Column]:
        entry = self._speller.entry(name, PhraseClass(phrases, False, False))
        self.lists[f" {name}"] = entry
        # The rules hold their own common openings, so these are for a small share of utterances.
        return [Column([((entry,), 1)], 9)] if entry.members else []
