"""The classes as one format can write them, and an account of the members that it cannot."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ablstream.export.report import counted
from ablstream.export.words.names import rule_names
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.values.affixes import Affixes
from ablstream.grammar.values.catalogues import meanings
from ablstream.grammar.values.model import Values
from ablstream.text.spelling import fold

# No export holds these: loaders choke on them, and terminals obey them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_PHRASES_SHOWN = 5
INEXPRESSIBLE = "that the format cannot express"


class LeftOutError(Exception):
    """Raised by a speller. The message completes "3 phrases ..."."""


Speller = Callable[[list[str]], str]
Splitter = Callable[[str, str], tuple[str, str, str]]
Codes = Callable[[str], bool] | None  # whether a format can write a pattern, such as AA9999


@dataclass(frozen=True, eq=False)
class Entry:
    name: str  # of its rule
    slot: str  # what a match is reported as; classes that were given one name share it
    members: dict[str, int]  # as spelled, with their uses; commonest first
    share: float  # of the class's uses that those members account for
    source: PhraseClass
    meanings: dict[str, str | None] = field(default_factory=dict)  # of members, by its catalogue
    is_number: bool = False
    affixes: tuple[tuple[str, ...], ...] = ((), ())  # the prefixes and suffixes that members show


@dataclass(frozen=True)
class WordLists:
    entries: dict[str, Entry]  # by class id; classes with nothing to write are absent
    left_out: tuple[str, ...]


def build_word_lists(
    grammar: Grammar, spell: Speller, unknown: str | None = None, codes: Codes = None
) -> WordLists:
    """Spell every member. `unknown` is the format's word for what only an open class reads."""
    names, refusals = rule_names(grammar), Refusals()
    entries = {}
    for label, phrase_class in grammar.classes.items():
        entry = spell_list(names[label], phrase_class, spell, refusals, unknown)
        if entry.members:
            entries[label] = entry
        elif has_codes(phrase_class, codes):
            entries[label] = replace(entry, share=1.0)
    left_out = refusals.lines()
    open_classes = sum(phrase_class.open for phrase_class in grammar.classes.values())
    if open_classes and not unknown:
        left_out += (f"unknown words, which {open_classes:,} of the classes also read",)
    return WordLists(entries, left_out)


def has_codes(source: PhraseClass, codes: Codes) -> bool:
    return codes is not None and any(map(codes, source.patterns))


class Refusals:
    """The phrases that a format cannot write, by reason."""

    def __init__(self) -> None:
        self._phrases: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def attempt(self, phrase: str, spell: Speller, uses: int) -> str | None:
        try:
            if _CONTROL.search(phrase):
                raise LeftOutError("with a control character")
            return spell(phrase.split(" "))
        except LeftOutError as reason:
            self._phrases[str(reason)][phrase] += uses
            return None

    def lines(self) -> tuple[str, ...]:
        lines = []
        for reason, phrases in self._phrases.items():
            shown = [repr(phrase[:60]) for phrase, _ in phrases.most_common(_PHRASES_SHOWN)]
            shown += ["..."] * (len(phrases) > len(shown))
            lines.append(f"{counted(len(phrases), 'phrase')} {reason} ({', '.join(shown)})")
        return tuple(lines)


def spell_list(
    name: str, source: PhraseClass, spell: Speller, refusals: Refusals, unknown: str | None = None
) -> Entry:
    members: dict[str, int] = {}
    total = unknown_uses = max(source.unknown, 1) if source.open else 0
    for phrase, count in source.members.items():
        uses = max(round(count), 1)  # a pinned phrase may never have been seen
        total += uses
        if (text := refusals.attempt(phrase, spell, uses)) is not None:
            members[text] = members.get(text, 0) + uses
    if unknown and unknown_uses:
        members[unknown] = unknown_uses
    share = sum(members.values()) / max(total, 1)
    return Entry(name, source.name or name, members, share, source)


def affix_splitter(snapshot: Snapshot) -> Splitter:
    """Splits a slot's text as `Affixes` does, unless a catalogue has its words."""
    affixes, values = Affixes(snapshot.tagger.affixes if snapshot.tagger else ()), snapshot.values

    def split(slot: str, text: str) -> tuple[str, str, str]:
        parts = affixes.split(slot, text)
        is_entry = parts[1] != text and values and values.index.words >= {*fold(text).split()}
        return ("", text, "") if is_entry else parts

    return split


def spell_catalogue(
    values: Values, slot: str, spell: Speller, refusals: Refusals
) -> dict[str, str | None]:
    """Each way to say one of the slot's values, with the value that it means."""
    catalogue = values.catalogue(values.owner(slot))
    meant = meanings(catalogue)
    ways = dict.fromkeys(way for own in catalogue.values() for way in own if fold(way) in meant)
    return {text: meant[fold(way)] for way in ways if (text := refusals.attempt(way, spell, 1))}
