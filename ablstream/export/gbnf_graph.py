"""The graph in GBNF, read one word at a time.

llguidance turns every rule without recursion into one greedy token, and having begun "new york" it
could not go back to "new" + "year". So the only such rules here are sets of single words. All
others mention `graph--cut`, which reads nothing but counts as recursive.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from ablstream.export.automaton import Automaton
from ablstream.export.gbnf_text import MASKED, capital_or_not, literal, pattern_rule
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry, WordLists

# llguidance's default limits: 2,000 parser items at a word, and the lexer's work for one token.
WORD_BUDGET = 12_000
PHRASE_BUDGET = 400
WAYS_BUDGET = 400  # out of one state; a word can end phrases of several classes

# No name that a person gives has two hyphens in a row.
START, _CUT, _GAP = "graph--start", "graph--cut", "graph--gap"
_END, _NUMBER = "graph--end", "graph--number"

# A rule for those members of a class that agree on wanting a space before and after them.
Part = tuple[str, bool, bool]


def within_budget(lexicon: WordLists) -> WordLists:
    """The commonest words and phrases. Another phrase is still read if each of its words is."""
    members = [(uses, text) for e in lexicon.entries.values() for text, uses in e.members.items()]
    members.sort(key=lambda member: -member[0])
    words = {*[text for _, text in members if " " not in text][:WORD_BUDGET]}
    phrases = [text for _, text in members if " " in text]
    by_words = {text for text in phrases if words.issuperset(text.split(" "))}
    kept = words.union(sorted(phrases, key=by_words.__contains__)[:PHRASE_BUDGET])
    entries = {}
    for label, entry in lexicon.entries.items():
        read = sum(uses for text, uses in entry.members.items() if text in kept or text in by_words)
        listed = {text: uses for text, uses in entry.members.items() if text in kept}
        share = entry.share * read / sum(entry.members.values())
        if listed:
            entries[label] = replace(entry, members=listed, share=share)
    return replace(lexicon, entries=entries)


def graph_rules(graph: Automaton, lexicon: WordLists, spacing: Spacing) -> list[str]:
    typed = spacing.tokenizer.name == "unicode"  # which drops punctuation
    lines = [
        f"{_CUT} ::= {_CUT}{{0}}",
        'graph--space ::= ","? " "' if typed else 'graph--space ::= " "',
        f"{_GAP} ::= graph--space {_CUT}",
        f"{_END} ::= [.?!]? {_CUT}" if typed else f"{_END} ::= {_CUT}",
        "graph--digits ::= [0-9]+",
        f'{_NUMBER} ::= "+"? "("? graph--digits ([() .-] [ (]? graph--digits){{0,15}} {_CUT}',
    ]
    words: dict[str, str] = {}
    parts = {
        label: _class_rules(label, entry, spacing, words, lines)
        for label, entry in lexicon.entries.items()
    }
    lines += [f"{name} ::= {capital_or_not(word)}" for word, name in words.items()]
    return lines + _state_rules(graph, parts)


def _class_rules(
    label: str, entry: Entry, spacing: Spacing, words: dict[str, str], lines: list[str]
) -> list[Part]:
    def token(word: str) -> str:
        if word in MASKED:
            return _NUMBER if word == "<number>" else literal(word)
        return words.setdefault(word, f"graph--w{len(words)}")

    groups = defaultdict(list)
    for text in entry.members:
        groups[spacing.before(text), spacing.after(text)].append(text)
    parts = []
    for number, ((before, after), texts) in enumerate(groups.items()):
        rule, ways = f"{label}--{number}", []
        single = sorted(text for text in texts if " " not in text and text not in MASKED)
        for phrase in (text.split(" ") for text in texts if " " in text or text in MASKED):
            joins = [_GAP if gap else _CUT for gap in spacing.gaps(phrase)[1:]]
            tokens = zip(map(token, phrase), [*joins, _CUT], strict=True)
            ways.append(" ".join(map(" ".join, tokens)))
        choices = [*_by_first_letter(single), *map(pattern_rule, entry.source.patterns)]
        if choices and ways:
            lines.append(f"{rule}-words ::= {' | '.join(choices)}")
            ways.append(f"{rule}-words")
        lines.append(f"{rule} ::= {' | '.join(ways or choices)}")
        parts.append((rule, before, after))
    return parts


def _by_first_letter(words: list[str]) -> list[str]:
    """llama.cpp follows each alternative by itself, so words share their first letters."""
    choices = []
    for first, alike in groupby(words, key=lambda word: word[0]):
        rests = [word[1:] for word in alike]
        tail = "|".join(map(literal, filter(None, rests)))
        choices.append(capital_or_not(first) + (f" ({tail}){'?' * ('' in rests)}" if tail else ""))
    return choices


def _state_rules(graph: Automaton, parts: dict[str, list[Part]]) -> list[str]:
    """A state has a rule for after a phrase that wants a space, and one for after any other."""
    rows = graph.rows()

    def ways(state: int, spaced: bool | None) -> str:
        return "|".join(
            f"{name} s{target}{'' if after else '-tight'}"
            for label, target, _ in rows.get(state, ())
            for name, before, after in parts[label]
            if spaced in (before, None)
        )

    lines = [f"{START} ::= {ways(0, None)}"]
    arcs = {(label, target) for row in rows.values() for label, target, _ in row}
    arrivals = {(target, after) for label, target in arcs for _, _, after in parts[label]}
    for state, after in sorted(arrivals):
        joins = {_GAP: True, _CUT: False} if after else {_CUT: None}
        body = [f"{join} ({on})" for join, spaced in joins.items() if (on := ways(state, spaced))]
        body += [_END] * bool(graph.finals[state])
        lines.append(f"s{state}{'' if after else '-tight'} ::= {'|'.join(body)}")
    return lines
