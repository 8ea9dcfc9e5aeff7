"""Home Assistant sentences: the rules of each named intent, and a list for each slot."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import yaml

from ablstream.export.hassil_text import MASKED_RULES, PREFIX, HassilText, matchable
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.rule_set import (
    CLOSING,
    OPENING,
    Column,
    Items,
    Pattern,
    RuleSet,
    select_rules,
)
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry
from ablstream.grammar.model import PhraseClass
from ablstream.grammar.snapshot import Snapshot

_ANY = f"{PREFIX}words"
_NOT_IN_A_NAME = re.compile(r"[(){}<>\[\]|;\\@]+")


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    rules = select_rules(
        snapshot,
        lambda words: matchable(spacing.join(words)),
        options.templates,
        named_only=not options.all_intents,
        wildcards=True,
    )
    writer = _Writer(rules, options)
    intents = {}
    for name, patterns in rules.intents.items():
        topic = rules.topics.get(name)
        taught = bool(topic and topic.taught)
        block = {
            "sentences": [s for pattern in patterns for s in writer.sentences(pattern, taught)]
        }
        usual = {"metadata": {"example": patterns[0].rule.text}}
        intents[topic.title if topic else name] = {"data": [usual | block]}
    document: dict[str, Any] = {"language": options.language}
    if writer.text.ignores_spaces:
        document["settings"] = {"ignore_whitespace": True}
    document |= {"intents": intents, "lists": writer.lists}
    if writer.text.masks:
        document["lists"] |= {_ANY: {"wildcard": True}}
        writer.rules |= MASKED_RULES
    if writer.rules:
        document["expansion_rules"] = writer.rules
    dumped = yaml.dump(
        document, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, width=1_000_000
    )
    coverage = min(rules.report.coverage + writer.gained, 1.0)
    return dumped.encode(), replace(rules.report, coverage=coverage)


class _Writer:
    def __init__(self, rules: RuleSet, options: Options) -> None:
        columns = [c for found in rules.intents.values() for p in found for c in p.columns]
        words = [i for c in columns for items, _ in c.choices for i in items if isinstance(i, str)]
        words += [member for entry in rules.lists.values() for member in entry.members]
        self.text = HassilText(words, options.language)
        self.lists: dict[str, Any] = {}
        self.rules: dict[str, str] = {}
        self.gained = 0.0  # the share of the stream that the option `wildcards` adds
        self._open_ends = options.wildcards
        self._wordings: dict[tuple[str, ...], Entry] = {}

    def sentences(self, pattern: Pattern, taught: bool) -> list[str]:
        """The rule with listed values, and again with any words where it allows them."""
        columns = pattern.columns if taught else list(map(self._reported, pattern.columns))
        found = [self._sentence(columns, taught, len(columns))]
        if pattern.rule.open:
            guarded = [c._replace(skipped=0) if c.guard else c for c in columns]
            found.append(self._sentence(guarded, taught, 0))
        elif self._open_ends:
            own = [n for n, c in enumerate(columns) if not _is_filler(c.choices[0][0][0])]
            last = columns[own[-1]].choices[0][0][-1]
            worded = (
                any(not columns[n].skipped for n in own[:-1])
                or len(columns[own[-1]].choices[0][0]) > 1
            )
            if worded and isinstance(last, Entry) and last.source.open and last.members:
                found.append(self._sentence(columns, taught, own[-1], last_only=True))
                self.gained += pattern.share / last.share - pattern.share
        return list(dict.fromkeys(filter(None, found)))

    def _reported(self, column: Column) -> Column:
        """Until someone teaches what matters, a choice of wording may be "on" or "off"."""
        texts = tuple(items[0] for items, _ in column.choices if isinstance(items[0], str))
        if column.skipped or len(texts) < 2 or len(texts) < sum(len(i) for i, _ in column.choices):
            return column
        if texts not in self._wordings:
            name = re.sub(r"\W+", "_", f"{texts[0]}_or_{texts[1]}_{len(self._wordings) + 1}")
            source = PhraseClass({}, False, False, name="wording")
            self._wordings[texts] = Entry(name, "wording", dict.fromkeys(texts, 1), 1, source)
        return column._replace(choices=[((self._wordings[texts],), 1)])

    def _sentence(
        self, columns: list[Column], taught: bool, wild_from: int, last_only: bool = False
    ) -> str | None:
        """Open slots take any words from the column `wild_from` on."""
        pieces = []
        earlier: Counter[str] = Counter()  # the slots that every match has filled by now
        for number, column in enumerate(columns):
            texts, filled = [], []
            for items, _ in column.choices:
                counts = earlier.copy()
                start = len(items) if number < wild_from else (len(items) - 1) * last_only
                if text := self._choice(items, counts, taught, start):
                    texts.append(text)
                    filled.append(counts)
            if texts:
                pieces.append((texts, bool(column.skipped)))
            if not column.skipped:
                if not texts:
                    return None
                earlier = Counter({slot: min(c[slot] for c in filled) for slot in filled[0]})
        return self.text.sentence(pieces)

    def _choice(
        self, items: Items, counts: Counter[str], taught: bool, wild_from: int
    ) -> str | None:
        texts = []
        for number, item in enumerate(items):
            if isinstance(item, str):
                texts.append(self.text.template(item))
                continue
            counts[item.slot] += 1
            slot = _NOT_IN_A_NAME.sub("_", item.slot)
            slot += f"__{counts[item.slot]}" * (counts[item.slot] > 1)
            if item.source.open and number >= wild_from:
                self.lists[_ANY] = {"wildcard": True}
                texts.append(f"{{{_ANY}:{slot}}}")
            elif item.members or item.source.patterns:
                # What is captured with @ is matched, but not passed to the handler.
                if _is_filler(item) or (taught and not item.source.name):
                    self.rules[PREFIX + item.name] = self._reference(item, f"@{item.name}")
                    texts.append(f"<{PREFIX}{item.name}>")
                else:
                    texts.append(self._reference(item, slot))
            else:
                return None
        return self.text.gap.join(texts)

    def _reference(self, entry: Entry, slot: str) -> str:
        values, addresses = self.text.values(entry)
        if values:
            self.lists[PREFIX + entry.name] = {"values": values}
        ways = [f"{{{PREFIX}{entry.name}:{slot}}}"] * bool(values) + addresses
        return ways[0] if len(ways) == 1 else f"({'|'.join(ways)})"


def _is_filler(item: str | Entry) -> bool:
    return isinstance(item, Entry) and item.name in (OPENING, CLOSING)
