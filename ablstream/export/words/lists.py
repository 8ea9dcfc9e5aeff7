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
    """The message completes "3 phrases ..."."""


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


class Speller:
    """Spells phrases for one format, and keeps those that it cannot write, by reason.

    `spell` may raise LeftOutError. `codes` says whether the format can write a pattern, as AA999.
    """

    def __init__(
        self, spell: Callable[[list[str]], str], codes: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._spell, self._codes = spell, codes
        self._refused: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def attempt(self, phrase: str, uses: int = 1) -> str | None:
        try:
            if _CONTROL.search(phrase):
                raise LeftOutError("with a control character")
            return self._spell(phrase.split(" "))
        except LeftOutError as reason:
            self._refused[str(reason)][phrase] += uses
            return None

    def left_out(self) -> tuple[str, ...]:
        lines = []
        for reason, phrases in self._refused.items():
            shown = [repr(phrase[:60]) for phrase, _ in phrases.most_common(_PHRASES_SHOWN)]
            shown += ["..."] * (len(phrases) > len(shown))
            lines.append(f"{counted(len(phrases), 'phrase')} {reason} ({', '.join(shown)})")
        return tuple(lines)

    def has_codes(self, source: PhraseClass) -> bool:
        return any(map(self._codes, source.patterns))

    def entry(self, name: str, source: PhraseClass, unknown: str | None = None) -> Entry:
        """`unknown` is the format's word for what only an open class reads."""
        members: dict[str, int] = {}
        total = unknown_uses = max(source.unknown, 1) if source.open else 0
        for phrase, count in source.members.items():
            uses = max(round(count), 1)  # a pinned phrase may never have been seen
            total += uses
            if (text := self.attempt(phrase, uses)) is not None:
                members[text] = members.get(text, 0) + uses
        if unknown and unknown_uses:
            members[unknown] = unknown_uses
        share = sum(members.values()) / max(total, 1)
        return Entry(name, source.name or name, members, share, source)

    def classes(self, grammar: Grammar, unknown: str | None = None) -> dict[str, Entry]:
        """By id, those that have anything to write."""
        names, entries = rule_names(grammar), {}
        for label, source in grammar.classes.items():
            entry = self.entry(names[label], source, unknown)
            if entry.members or self.has_codes(source):
                entries[label] = entry if entry.members else replace(entry, share=1.0)
        return entries

    def catalogue(self, values: Values, slot: str) -> dict[str, str | None]:
        """Each way to say one of the slot's values, with the value that it means."""
        catalogue = values.catalogue(values.owner(slot))
        meant = meanings(catalogue)
        ways = dict.fromkeys(way for own in catalogue.values() for way in own if fold(way) in meant)
        return {text: meant[fold(way)] for way in ways if (text := self.attempt(way))}


def affix_splitter(snapshot: Snapshot) -> Callable[[str, str], tuple[str, str, str]]:
    """Splits a slot's text as `Affixes` does, unless a catalogue has its words."""
    affixes, values = Affixes(snapshot.tagger.affixes if snapshot.tagger else ()), snapshot.values

    def split(slot: str, text: str) -> tuple[str, str, str]:
        parts = affixes.split(slot, text)
        is_entry = parts[1] != text and values and values.index.words >= {*fold(text).split()}
        return ("", text, "") if is_entry else parts

    return split
