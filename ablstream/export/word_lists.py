"""The classes as one format can write them, and an account of the members that it cannot."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from ablstream.export.names import readable, rule_names
from ablstream.export.report import counted
from ablstream.grammar.model import Grammar

# No export holds these: loaders choke on them, and terminals obey them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_PHRASES_SHOWN = 5
INEXPRESSIBLE = "that the format cannot express"


class LeftOutError(Exception):
    """Raised by a speller. The message completes "3 phrases ..."."""


Speller = Callable[[list[str]], str]


@dataclass(frozen=True)
class Entry:
    name: str  # of its rule
    slot: str  # what a match is reported as; classes that were given one name share it
    members: dict[str, int]  # as spelled, with their uses; commonest first
    share: float  # of the class's uses that those members account for


@dataclass(frozen=True)
class WordLists:
    entries: dict[str, Entry]  # by class id; classes with nothing to write are absent
    left_out: tuple[str, ...]

    @property
    def shares(self) -> dict[str, float]:
        return {label: entry.share for label, entry in self.entries.items()}

    def name_of(self, template: tuple[str, ...]) -> str:
        """A template's name as an intent. No rule name has two underscores in a row."""
        return "__".join(self.entries[label].name for label in template)


def build_word_lists(grammar: Grammar, spell: Speller, unknown: str | None = None) -> WordLists:
    """Spell every member. `unknown` is the format's word for what only an open class reads."""
    names = rule_names(grammar)
    entries = {}
    refused: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, phrase_class in grammar.classes.items():
        members: dict[str, int] = {}
        unknown_uses = max(phrase_class.unknown, 1) if phrase_class.open else 0
        total = unknown_uses
        for phrase, count in phrase_class.members.items():
            uses = max(round(count), 1)  # a pinned phrase may never have been seen
            total += uses
            try:
                text = spell_phrase(phrase, spell)
            except LeftOutError as reason:
                refused[str(reason)][phrase] += uses
            else:
                members[text] = members.get(text, 0) + uses
        if unknown and unknown_uses:
            members[unknown] = unknown_uses
        if members:
            given = readable(phrase_class.name)
            slot = given if given and given not in names else names[label]
            entries[label] = Entry(names[label], slot, members, sum(members.values()) / total)

    left_out = [describe_refusal(reason, phrases) for reason, phrases in refused.items()]
    open_classes = sum(phrase_class.open for phrase_class in grammar.classes.values())
    if open_classes and not unknown:
        left_out.append(f"unknown words, which {open_classes:,} of the classes also read")
    return WordLists(entries, tuple(left_out))


def spell_phrase(phrase: str, spell: Speller) -> str:
    if _CONTROL.search(phrase):
        raise LeftOutError("with a control character")
    return spell(phrase.split(" "))


def describe_refusal(reason: str, phrases: Counter[str]) -> str:
    shown = [repr(phrase[:60]) for phrase, _ in phrases.most_common(_PHRASES_SHOWN)]
    more = ", ..." if len(phrases) > len(shown) else ""
    return f"{counted(len(phrases), 'phrase')} {reason} ({', '.join(shown)}{more})"
