"""The intents' rules as paths of single words, which llguidance can follow beside the graph."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache, partial
from itertools import chain, filterfalse, islice
from typing import NamedTuple

from ablstream.export.gbnf_limits import ROW_BUDGET, Fitted
from ablstream.export.gbnf_rows import START, cost_of, is_tight, last_words
from ablstream.export.gbnf_text import is_word
from ablstream.export.rule_set import Column, RuleSet
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry
from ablstream.grammar.model import PhraseClass

SYMBOL_BUDGET = 12_000
INITIAL_BUDGET = 800  # at a word, beside the graph's
_LIST, _BRIEF_LIST = (200, 15), (30, 1)  # the commonest words and phrases of one list
_MOST_MISSES = 50  # then what room is left is not worth the search

Token = str | Entry  # a word, or a list


class Paths(NamedTuple):
    """One rule. State 0 starts."""

    rows: dict[int, list[tuple[Entry, int]]]
    finals: set[int]
    brief: bool


def fit_intents(rules: RuleSet, graph: Fitted, spacing: Spacing) -> dict[str, list[Paths]]:
    """The rules that fit in the room that the graph leaves, by intent.

    If not all do, each intent first gets the commonest way through its commonest rule.
    """
    tight = graph.tight or is_tight(rules.lists.values(), spacing)
    named = {name for name, topic in rules.topics.items() if topic.name}
    ranked = [(name, pattern) for name, found in rules.intents.items() for pattern in found]
    ranked.sort(key=lambda rule: (rule[0] not in named, -rule[1].share))
    builder, room = _PathBuilder(), _Room(graph, spacing, tight)
    if all(room.take(name, builder.paths(pattern.columns)) for name, pattern in ranked):
        return room.taken
    room = _Room(graph, spacing, tight)
    for name in dict.fromkeys(name for name, _ in ranked):
        room.take(name, builder.paths(rules.intents[name][0].briefly().columns, brief=True))
    misses = 0
    for name, pattern in ranked:
        misses += not room.take(name, builder.paths(pattern.columns))
        if misses == _MOST_MISSES:
            break
    return room.taken


class _Room:
    """What the parser holds after each last word: in states, and inside the classes they read."""

    def __init__(self, graph: Fitted, spacing: Spacing, tight: bool) -> None:
        self.taken: dict[str, list[Paths]] = {}
        self._items, self._symbols = Counter(graph.items), 0
        self._reads: defaultdict[str, set[tuple[Entry, bool]]] = defaultdict(set)
        self._initials = Counter[str]()
        self._cost = cache(partial(cost_of, spacing=spacing, tight=tight))

    def take(self, name: str, paths: Paths) -> bool:
        """Whether it fits."""
        after: defaultdict[int, set[str]] = defaultdict(set, {0: {START}})
        for entry, target in chain.from_iterable(paths.rows.values()):
            after[target].update(*map(last_words, (*entry.members, *entry.source.patterns)))
        items, initials, symbols = Counter[str](), Counter[str](), self._symbols
        fresh: defaultdict[str, set[tuple[Entry, bool]]] = defaultdict(set)
        for state, row in paths.rows.items():
            reads = [(entry, False) for entry, target in row if target in paths.rows]
            reads += [(entry, True) for entry, target in row if target in paths.finals]
            size = sum(self._cost(e).ending if ends else self._cost(e).onward for e, ends in reads)
            symbols += size + 2
            # A rule of one alternative, used once, is written into its user and costs no item.
            size += (size > 1) + 2 * (not state and name in self.taken)
            for word in after[state]:
                items[word] += size
                fresh[word].update(read for read in reads if read not in self._reads[word])
        for word, found in fresh.items():
            items[word] += sum(self._cost(entry).inside for entry, _ in found)
            initials[word] = sum(self._cost(entry).initials for entry, _ in found)
        if symbols > SYMBOL_BUDGET or any(
            self._items[word] + items[word] > ROW_BUDGET
            or self._initials[word] + initials[word] > INITIAL_BUDGET
            for word in items
        ):
            return False
        self._symbols = symbols
        self._items.update(items)
        self._initials.update(initials)
        for word, found in fresh.items():
            self._reads[word] |= found
        self.taken.setdefault(name, []).append(paths)
        return True


class _PathBuilder:
    """Rules share the entry of a list, or of a set of words."""

    def __init__(self) -> None:
        self._entries: dict[tuple[Entry | frozenset[str], bool], Entry] = {}
        self._brief = False

    def paths(self, columns: list[Column], brief: bool = False) -> Paths:
        """The states before the columns come first, then the end, then those inside choices."""
        end, self._brief = len(columns), brief
        paths = Paths({state: [] for state in range(end + 1)}, {end}, brief)
        for state, column in reversed(list(enumerate(columns))):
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

    def _entry(self, read: Entry | frozenset[str]) -> Entry:
        if (key := (read, self._brief and isinstance(read, Entry))) not in self._entries:
            name = f"intent--c{len(self._entries)}"
            if isinstance(read, Entry):
                words, phrases = _BRIEF_LIST if self._brief else _LIST
                kept = [*islice(filter(is_word, read.members), words)]
                kept += islice(filterfalse(is_word, read.members), phrases)
                entry = replace(read, name=name, members=dict.fromkeys(kept, 1))
            else:
                members = dict.fromkeys(sorted(read), 1)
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
