"""The intents' rules as paths of single words, which llguidance can follow beside the graph."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ablstream.export.gbnf_limits import Fitted
from ablstream.export.gbnf_rows import START, Cost, cost_of, is_tight, last_words
from ablstream.export.gbnf_text import is_word
from ablstream.export.rule_set import Column, Pattern, RuleSet
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry
from ablstream.grammar.model import PhraseClass

ROW_BUDGET = 1_850  # with the graph; the rest of the 2,000 is for the items of the word just read
SYMBOL_BUDGET = 8_000
INITIAL_BUDGET = 800  # for the lexer's work on one token, beside the graph's
_LIST_WORDS, _LIST_PHRASES = 200, 15  # the commonest of one list

Token = str | Entry  # a word, or a list


class Paths(NamedTuple):
    """One rule. State 0 starts."""

    rows: dict[int, list[tuple[Entry, int]]]
    finals: set[int]


@dataclass
class _Load:
    """Items after each last word: in states, and inside the classes that those read."""

    own: Counter[str] = field(default_factory=Counter)
    inside: defaultdict[str, set[tuple[Entry, bool]]] = field(
        default_factory=lambda: defaultdict(set)
    )


def fit_intents(rules: RuleSet, graph: Fitted, spacing: Spacing) -> dict[str, list[Paths]]:
    """The rules that fit in the room that the graph leaves, by intent."""
    builder, load = _PathBuilder(), _Load()
    tight = graph.tight or is_tight(rules.lists.values(), spacing)
    costs: dict[Entry, Cost] = {}
    lasts: dict[Entry, set[str]] = {}
    used: set[Entry] = set()
    fitted: dict[str, list[Paths]] = {}
    symbols = initials = misses = 0
    for name, pattern in _by_priority(rules):
        paths = builder.paths(pattern)
        entries = {entry for row in paths.rows.values() for entry, _ in row}
        for entry in entries - costs.keys():
            costs[entry] = cost_of(entry, spacing, tight)
            lasts[entry] = set().union(*map(last_words, (*entry.members, *entry.source.patterns)))
        added, size = _load(paths, costs, lasts)
        rows = (
            graph.items.get(word, 0)
            + load.own[word]
            + items
            + sum(costs[entry].inside for entry, _ in load.inside[word] | added.inside[word])
            for word, items in added.own.items()
        )
        fresh = sum(costs[entry].initials for entry in entries - used)
        fits = symbols + size <= SYMBOL_BUDGET and initials + fresh <= INITIAL_BUDGET
        if fits and max(rows) <= ROW_BUDGET:
            fitted.setdefault(name, []).append(paths)
            symbols, initials, used = symbols + size, initials + fresh, used | entries
            load.own.update(added.own)
            for word, inside in added.inside.items():
                load.inside[word] |= inside
        elif (misses := misses + 1) == 50:  # what room is left is not worth the search
            break
    return fitted


def _by_priority(rules: RuleSet) -> list[tuple[str, Pattern]]:
    """Named intents take turns, so that each has a rule. Then the commonest rules of the rest."""
    named = {name for name, topic in rules.topics.items() if topic.name}
    ranked = [
        ((name not in named, turn * (name in named), -pattern.share), name, pattern)
        for name, patterns in rules.intents.items()
        for turn, pattern in enumerate(patterns)
    ]
    return [(name, pattern) for _, name, pattern in sorted(ranked, key=lambda rule: rule[0])]


def _load(
    paths: Paths, costs: dict[Entry, Cost], lasts: dict[Entry, set[str]]
) -> tuple[_Load, int]:
    """With the rule's alternatives in all."""
    after: defaultdict[int, set[str]] = defaultdict(set, {0: {START}})
    for row in paths.rows.values():
        for entry, target in row:
            after[target] |= lasts[entry]
    load, size = _Load(), 0
    for state, row in paths.rows.items():
        reads = [(entry, False) for entry, target in row if target in paths.rows]
        reads += [(entry, True) for entry, target in row if target in paths.finals]
        items = 2 + sum(costs[e].ending if ends else costs[e].onward for e, ends in reads)
        inside = {read for read in reads if costs[read[0]].inside}
        size += items
        for word in after[state]:
            load.own[word] += items
            load.inside[word] |= inside
    return load, size


class _PathBuilder:
    """Rules share the entry of a list, or of a set of words."""

    def __init__(self) -> None:
        self._entries: dict[Entry | frozenset[str], Entry] = {}

    def paths(self, pattern: Pattern) -> Paths:
        """The states before the columns come first, then the end, then those inside choices."""
        end = len(pattern.columns)
        paths = Paths({state: [] for state in range(end + 1)}, {end})
        for state, column in reversed(list(enumerate(pattern.columns))):
            paths.rows[state] = self._row(_choices(column), state + 1, paths)
            if column.skipped:
                paths.rows[state] += paths.rows[state + 1]
                paths.finals.update({state} if state + 1 in paths.finals else ())
        del paths.rows[end]
        return paths

    def _row(self, choices: list[list[Token]], end: int, paths: Paths) -> list[tuple[Entry, int]]:
        """Choices that begin alike share an arc, and so do words that have the same rests."""
        rests = defaultdict(list)
        for first, *rest in choices:
            rests[first].append(tuple(rest))
        firsts: defaultdict[tuple[tuple[Token, ...], ...], list[Token]] = defaultdict(list)
        for first, found in rests.items():
            firsts[()] += [first] * (() in found)
            firsts[tuple(filter(None, found))] += [first] * any(found)
        row = []
        for longer, tokens in firsts.items():
            target = len(paths.rows) if longer else end
            if longer:
                paths.rows[target] = []
                paths.rows[target] = self._row(list(map(list, longer)), end, paths)
            words = frozenset(token for token in tokens if isinstance(token, str))
            lists = [token for token in tokens if isinstance(token, Entry)]
            row += [(self._entry(words), target)] if words else []
            row += [(self._entry(entry), target) for entry in lists]
        return row

    def _entry(self, key: Entry | frozenset[str]) -> Entry:
        if key not in self._entries:
            name = f"intent--c{len(self._entries)}"
            if isinstance(key, Entry):
                words = [text for text in key.members if is_word(text)][:_LIST_WORDS]
                phrases = [text for text in key.members if not is_word(text)][:_LIST_PHRASES]
                entry = replace(key, name=name, members=dict.fromkeys(words + phrases, 1))
            else:
                members = dict.fromkeys(sorted(key), 1)
                entry = Entry(name, name, members, 1, PhraseClass(members, False, False))
            self._entries[key] = entry
        return self._entries[key]


def _choices(column: Column) -> list[list[Token]]:
    return [
        [
            token
            for item in items
            for token in (item.split(" ") if isinstance(item, str) else [item])
        ]
        for items, _ in column.choices
    ]
