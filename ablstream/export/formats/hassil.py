"""Home Assistant sentences: the rules of each named intent, and a list for each slot."""

import re
from collections import Counter
from math import prod
from typing import Any

import yaml

from ablstream.export.content.rules import (
    OPENING,
    Column,
    Items,
    Pattern,
    RuleSet,
    is_filler,
    select_rules,
)
from ablstream.export.report import Report
from ablstream.export.words.hassil_templates import (
    MASKED_RULES,
    PREFIX,
    HassilText,
    list_value,
    matchable,
    whole_words,
)
from ablstream.export.words.lists import Entry, Speller
from ablstream.export.words.names import readable
from ablstream.export.words.spacing import Spacing
from ablstream.grammar.snapshot import Snapshot

_ANY = f"{PREFIX}words"
_QUOTE, _QUOTES = f"{PREFIX}quote", "\"'“”‘„«»()[]「」《》"
_RANGE = {"from": 0, "to": 1000}  # hassil spells out each number when it loads
_MOST_WAYS = 6  # through a sentence by choices that have no word
_WILD = re.compile(f"{_ANY}|<{PREFIX}(email|url)>")  # these do not work inside a list
_WILD_SLOT = re.compile(f"{_ANY}:[^}}]*")
_NOT_IN_A_NAME = re.compile(r"[(){}<>\[\]|;\\@.]+")  # a handler's template takes no period


def write(
    snapshot: Snapshot,
    language: str = "en",
    templates: int | None = None,
    all_intents: bool = False,
    intents: tuple[str, ...] = (),
) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    rules = select_rules(
        snapshot,
        Speller(lambda words: matchable(spacing.join(words)), codes=bool),
        templates,
        named_only=not (all_intents or intents),
        chosen=intents,
        wildcards=True,
    )
    # That tokenizer drops marks that hassil keeps, so the sentences must allow for them.
    drops_marks = snapshot.tokenizer.name == "unicode"
    writer = _Writer(rules, language, drops_marks)
    written = {}
    for name, patterns in rules.intents.items():
        topic = rules.topics[name]
        # Private answers leave no example, but the slots that they mark give a tagger.
        taught = bool(topic.taught or (topic.name and snapshot.tagger))
        blocks: list[dict[str, Any]] = [
            {
                "sentences": writer.sentences(pattern, taught),
                "metadata": {"example": pattern.rule.text},
            }
            for pattern in patterns
        ]
        if len(patterns) > 1 and not taught:  # as with a choice of wording, a handler may care
            for block, pattern in zip(blocks, patterns, strict=True):
                block["slots"] = {"rule": pattern.rule.text}
        written[topic.label] = {"data": blocks}
    document: dict[str, Any] = {"language": language}
    if writer.text.ignores_spaces:
        document["settings"] = {"ignore_whitespace": True}
    elif drops_marks:
        document["skip_words"] = ["-"]
    document |= {"intents": written, "lists": writer.lists}
    if writer.text.masks:
        document["lists"] |= {_ANY: {"wildcard": True}}
        writer.rules |= MASKED_RULES
    if writer.rules:
        document["expansion_rules"] = writer.rules
    dumped = yaml.dump(
        document, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, width=1_000_000
    )
    return dumped.encode(), rules.report


def _bounded(columns: list[Column]) -> list[Column]:
    """Less the rarest choices that have no word, while there are too many ways through those.

    Where nothing matches, Home Assistant lets every list take any words, and tries each such way.
    """
    kept = [[*column.choices] for column in columns]
    bare = [[c for c in own if str not in map(type, c[0]) and len(own) > 1] for own in kept]
    spare = [(choice, n) for n, own in enumerate(bare) for choice in own]
    for choice, n in sorted(spare, key=lambda entry: entry[0][1]):
        if prod(len(own) + 1 for own in bare) > _MOST_WAYS:
            bare[n].remove(choice)
            kept[n] = [other for other in kept[n] if other != choice] or kept[n]
    return [column._replace(choices=own) for column, own in zip(columns, kept, strict=True)]


class _Writer:
    def __init__(self, rules: RuleSet, language: str, quotes: bool) -> None:
        columns = [c for found in rules.intents.values() for p in found for c in p.columns]
        words = [i for c in columns for items, _ in c.choices for i in items if isinstance(i, str)]
        words += [member for entry in rules.lists.values() for member in entry.members]
        self.text = HassilText(words, language)
        self.lists: dict[str, Any] = {}
        self.rules: dict[str, str] = {}
        self._quotes = quotes
        self._beside_wildcards = False  # in the sentence that is being written
        self._wordings: dict[tuple[tuple[str, str], ...], int] = {}

    def sentences(self, pattern: Pattern, taught: bool) -> list[str]:
        """The rule with listed values, and again with any words where it allows them."""
        columns = _bounded(pattern.columns)
        found = [self._sentence(columns, taught, wild=False)]
        if pattern.rule.open:
            guarded = [c._replace(skipped=0) if c.guard else c for c in columns]
            found.append(self._sentence(guarded, taught, wild=True))
        return list(dict.fromkeys(filter(None, found)))

    def _reported(self, choices: dict[str, str], slot: str) -> str:
        """A list of these templates, whose values are their words."""
        first, second, *_ = (re.sub(r"\W+", "_", words) for words in choices.values())
        number = self._wordings.setdefault(tuple(choices.items()), len(self._wordings) + 1)
        values = [list_value(text, words) for text, words in choices.items()]
        return self._list(f"{first}_or_{second}_{number}", values, slot)

    def _list(self, name: str, values: list[Any], slot: str) -> str:
        """hassil would let a value be the start of a word, and a wildcard take the rest."""
        whole = self._beside_wildcards
        name = PREFIX + name + "__whole" * whole
        if name not in self.lists:
            self.lists[name] = {"values": list(map(whole_words, values)) if whole else values}
        return f"{{{name}:{slot}}}"

    def _sentence(self, columns: list[Column], taught: bool, wild: bool) -> str | None:
        """If it is `wild`, open slots take any words."""
        pieces, reported = [], 0
        self._beside_wildcards = wild and self.text.gap == " "
        earlier: Counter[str] = Counter()  # the slots that every match has filled by now
        for column in columns:
            texts, filled, seen = {}, [], set()
            for items, _ in column.choices:
                counts = earlier.copy()
                text = self._choice(items, counts, taught, wild)
                # Choices that differ only in their wildcards' slots would all be tried in vain.
                if text and (shape := _WILD_SLOT.sub(_ANY, text)) not in seen:
                    seen.add(shape)
                    texts[text] = " ".join(item for item in items if isinstance(item, str))
                    filled.append(counts)
            ways = list(texts)
            usual = column.uses > column.skipped
            # Until someone teaches what matters, a choice of wording may be "on" or "off".
            if usual and not taught and len({*texts.values()} - {""}) > 1:
                listed = {
                    text: words for text, words in texts.items() if words and not _WILD.search(text)
                }
                if len(listed) > 1:
                    reported += 1
                    slot = "wording" if reported == 1 else f"wording__{reported}"
                    ways = [self._reported(listed, slot), *(t for t in texts if t not in listed)]
            if ways:
                opens = getattr(column.choices[0][0][0], "name", None) == OPENING
                pieces.append((ways, bool(column.skipped) and not opens))
            if not column.skipped:
                if not texts:
                    return None
                earlier = Counter({slot: min(c[slot] for c in filled) for slot in filled[0]})
        return self.text.sentence(pieces)

    def _choice(self, items: Items, counts: Counter[str], taught: bool, wild: bool) -> str | None:
        texts = []
        for item in items:
            if isinstance(item, str):
                texts.append(self.text.template(item))
                continue
            counts[item.slot] += 1
            slot = _NOT_IN_A_NAME.sub("_", item.slot)
            slot += f"__{counts[item.slot]}" * (counts[item.slot] > 1)
            if wild and item.source.open and not item.is_number:
                self.lists[_ANY] = {"wildcard": True}
                texts.append(self._affixed(f"{{{_ANY}:{slot}}}", item))
            elif item.members or item.is_number or item.source.patterns:
                # What is captured with @ is matched, but not passed to the handler.
                if is_filler(item) or (taught and not item.source.name):
                    texts.append(self._rule(item.name, self._reference(item, f"@{item.name}")))
                else:
                    texts.append(
                        self._affixed(self._quoted(self._reference(item, slot), slot), item)
                    )
            else:
                return None
        # Only a space right after a wildcard keeps it from ending inside a word.
        return self.text.gap.join(texts) + " " * (self._beside_wildcards and _ANY in texts[-1])

    def _affixed(self, reference: str, entry: Entry) -> str:
        before, after = ("|".join(map(self.text.template, side)) for side in entry.affixes)
        return f"{before and f'[{before}]'}{reference}{after and f'[{after}]'}"

    def _quoted(self, reference: str, slot: str) -> str:
        """A rule for a slot, whose value may be in quotes or brackets."""
        if not self._quotes or self._beside_wildcards or _WILD.search(reference):
            return reference
        # Not a list: where nothing matches, Home Assistant lets each list take any words, and tries
        # every way of sharing them out.
        self.rules[_QUOTE] = f"({'|'.join(map(self.text.template, _QUOTES))})"
        quote = f"[<{_QUOTE}>]"
        return self._rule(f"slot_{readable(slot)}", quote + reference + quote)

    def _rule(self, name: str, body: str) -> str:
        while self.rules.setdefault(PREFIX + name, body) != body:
            name += "_"
        return f"<{PREFIX}{name}>"

    def _reference(self, entry: Entry, slot: str) -> str:
        if entry.is_number:
            self.lists[PREFIX + entry.name] = {"range": dict(_RANGE)}
            return f"{{{PREFIX}{entry.name}:{slot}}}"
        values, addresses = self.text.values(entry)
        if entry.name == OPENING and values:  # it may be empty, so it never takes any words
            values = [{"in": f"[{self.text.template(next(iter(entry.members)))}]"}, *values[1:]]
        ways = [self._list(entry.name, values, slot), *addresses] if values else addresses
        return ways[0] if len(ways) == 1 else f"({'|'.join(ways)})"
