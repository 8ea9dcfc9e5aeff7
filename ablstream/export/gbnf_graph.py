"""The graph in GBNF, shaped so that llguidance can follow it with a real model's vocabulary.

llguidance turns every rule without recursion into one greedy token, and having begun "new york" it
could not go back to "new" + "year". So the only such rules here are sets of single words. All
others mention `graph--cut`, which reads nothing but counts as recursive.

Its parser takes a step for each word that a token could finish, and one that could finish the
sentence costs as much as the sentence is long. So a word's rule includes the space after it, and
only so many words can end a sentence.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ablstream.export.gbnf_intents import Paths
from ablstream.export.gbnf_limits import Fitted
from ablstream.export.gbnf_text import capital_or_not, is_word, literal, pattern_rule
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry

# No name that a person gives has two hyphens in a row.
START, _CUT, _SPACE = "s0-any", "graph--cut", "graph--space"
_NO_CHARACTER = "[^\\x00-\U0010ffff]"  # the last is written as itself: llguidance misreads \U
_DIGITS = "[+(]{0,2} [0-9] [0-9().-]{0,22}"  # a number is up to eight of these


class Part(NamedTuple):
    """The members of a class that agree on wanting a space before and after them.

    Rules that end in "-on" include the space after.
    """

    name: str
    before: bool
    after: bool
    words: bool  # there is a rule for its single words
    phrases: bool  # and one for the others
    endings: tuple[str, ...]  # the rules that read it at the end of a sentence


Rows = dict[int, list[tuple[Part, int]]]  # each state's parts, with the states after them


def graph_rules(fitted: Fitted, intents: dict[str, list[Paths]], spacing: Spacing) -> list[str]:
    """The graph from `START`, and a rule for each of these intents, by name."""
    punctuated = spacing.tokenizer.name == "unicode"  # which drops punctuation
    lines = [
        f"{_CUT} ::= ({_NO_CHARACTER} {_CUT})?",
        f'{_SPACE} ::= ","? " "' if punctuated else f'{_SPACE} ::= " "',
    ]
    writer = _ClassWriter(spacing, punctuated)
    parts = {label: writer.add(label, e, fitted.endings) for label, e in fitted.entries.items()}
    rows = {
        state: [(part, target) for label, target, _ in row for part in parts[label]]
        for state, row in fitted.graph.rows().items()
    }
    finals = set(fitted.graph.finals.nonzero()[0].tolist())
    starts, size = [0], len(fitted.graph.finals)
    heads = []
    for name, rules in intents.items():
        for paths in rules:
            for state, row in paths.rows.items():
                for entry, _ in row:
                    if entry.name not in parts:
                        parts[entry.name] = writer.add(entry.name, entry, set(entry.members))
                rows[size + state] = [(p, size + to) for e, to in row for p in parts[e.name]]
            finals.update(size + state for state in paths.finals)
            starts.append(size)
            size += len(paths.rows) + 1
        heads.append(f"{name} ::= {' | '.join(f's{s}-any' for s in starts[-len(rules) :])}")
    return [*heads, "", *lines, *writer.finish(), *_state_rules(rows, starts, finals)]


class _ClassWriter:
    def __init__(self, spacing: Spacing, punctuated: bool) -> None:
        self._spacing, self._punctuated = spacing, punctuated
        self._lines: list[str] = []
        self._words: dict[str, str] = {}  # the names of those in phrases

    def add(self, label: str, entry: Entry, endings: set[str]) -> list[Part]:
        groups = defaultdict(list)
        for text in entry.members:
            groups[self._spacing.before(text), self._spacing.after(text)].append(text)
        # A pattern of several words would be one greedy token.
        patterns = list(map(pattern_rule, filter(is_word, entry.source.patterns)))
        if patterns:
            groups.setdefault((True, True), [])
        return [
            self._part(f"{label}--{number}", sides, texts, patterns * all(sides), endings)
            for number, (sides, texts) in enumerate(groups.items())
        ]

    def finish(self) -> list[str]:
        for word, name in self._words.items():
            self._rule(name, [_DIGITS if word == "<number>" else capital_or_not(word)])
            self._rule(f"{name}-on", [name], _SPACE)
        return self._lines

    def _part(
        self,
        name: str,
        sides: tuple[bool, bool],
        texts: list[str],
        patterns: list[str],
        endings: set[str],
    ) -> Part:
        single = set(filter(is_word, texts))
        phrases = [self._tokens(text.split(" ")) for text in texts if text not in single]
        words = self._rule(f"{name}-word", _by_first_letter(single) + patterns)
        self._rule(f"{name}-word-on", [f"{name}-word"] * words, _SPACE)
        self._rule(name, [f"{name}-word-on"] * words + [f"{text}-on {_CUT}" for text in phrases])
        self._rule(f"{name}-phrase", phrases, _CUT)
        mark = "[.?!]?" * self._punctuated
        ends = {
            f"{name}-end": _by_first_letter(single & endings) + patterns,
            f"{name}-phrase-end": [f"{name}-phrase"] * bool(phrases),
        }
        written = tuple(rule for rule, choices in ends.items() if self._rule(rule, choices, mark))
        return Part(name, *sides, words, bool(phrases), written)

    def _tokens(self, phrase: list[str]) -> str:
        tokens = []
        for word, gap in zip(phrase, [*self._spacing.gaps(phrase)[1:], ""], strict=True):
            name = self._words.setdefault(word, f"graph--w{len(self._words)}")
            tokens += [f"{name}-on{{0,7}}"] * (word == "<number>") + [name + "-on" * bool(gap)]
        return " ".join(tokens)

    def _rule(self, name: str, choices: list[str], then: str = "") -> bool:
        """Whether there is such a rule: it needs a choice."""
        if body := " | ".join(choices):
            self._lines.append(f"{name} ::= ({body}) {then}" if then else f"{name} ::= {body}")
        return bool(body)


def _by_first_letter(words: Iterable[str]) -> list[str]:
    """llama.cpp follows each alternative by itself, so words share their first letters."""
    choices = []
    for first, alike in groupby(sorted(words), key=lambda word: word[0]):
        rests = [word[1:] for word in alike]
        tail = "|".join(map(literal, filter(None, rests)))
        choices.append(capital_or_not(first) + (f" ({tail}){'?' * ('' in rests)}" if tail else ""))
    return choices


def _state_rules(rows: Rows, starts: list[int], finals: set[int]) -> list[str]:
    """A state has up to three rules: for after a space, and for where none came, by either's wish.

    "-tight" reads the parts that want no space before them. "-any" reads all.
    """
    befores = {state: {part.before for part, _ in row} for state, row in rows.items()}
    lines, wanted = [], [(start, "-any") for start in starts]
    seen, shared = set(wanted), {}

    def then(state: int, kind: str) -> str:
        if (state, kind) not in seen:
            seen.add((state, kind))
            wanted.append((state, kind))
        return f"s{state}{kind}"

    @cache
    def step(part: Part, target: int, inline: bool) -> str:
        """Reads the part and at least one word more."""
        follows = befores.get(target, ())
        ways = [f"{part.name} {then(target, '')}"] if part.after and True in follows else []
        if follows and (False in follows or not part.after):
            unspaced = then(target, "-tight" if part.after else "-any")
            ways += [f"{part.name}-word {unspaced}"] * part.words
            ways += [f"{part.name}-phrase {unspaced}"] * part.phrases
        if len(ways) <= inline:
            return "".join(ways)
        shared[f"{part.name}-s{target}"] = "|".join(ways)
        return f"{part.name}-s{target}"

    for state, kind in wanted:
        row = [(p, target) for p, target in rows[state] if kind == "-any" or p.before != bool(kind)]
        ways = [way for part, target in row if (way := step(part, target, part.after and not kind))]
        last = "|".join(rule for part, target in row if target in finals for rule in part.endings)
        body = (
            "|".join(filter(None, [*ways, last])) if ways else f"({last or _NO_CHARACTER}) {_CUT}"
        )
        lines.append(f"s{state}{kind} ::= {body}")
    return lines + [f"{name} ::= {body}" for name, body in shared.items()]
