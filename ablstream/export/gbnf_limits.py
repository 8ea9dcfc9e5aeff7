"""Cut the graph down to what llguidance follows under its default limits."""

from bisect import bisect
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Int64s
from ablstream.export.automaton import Automaton
from ablstream.export.gbnf_text import is_word
from ablstream.export.report import Report
from ablstream.export.selection import describe_graph, select_graph
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry, WordLists
from ablstream.grammar.snapshot import Snapshot

SYMBOL_BUDGET = 54_000  # of the 65,000 that a grammar may have, those for arcs
WORD_BUDGET = 3_000  # for the lexer's work on one token
# The parser holds at most 2,000 items at a word, and makes at most 50,000 for one token.
WAYS_BUDGET = 220  # out of one state; each takes up to four items, and a number may reach two
PHRASE_BUDGET = 200
ENDING_BUDGET = 700  # short words; a long one is seldom the start of a token, and counts for less
_SHORT = 5  # letters


class Fitted(NamedTuple):
    graph: Automaton
    entries: dict[str, Entry]
    endings: set[str]  # the words that can end a sentence with no mark after them
    report: Report


def fit_graph(snapshot: Snapshot, lexicon: WordLists) -> Fitted:
    lexicon = replace(lexicon, entries=_commonest_members(lexicon.entries))
    whole, report = select_graph(snapshot, lexicon)
    entries = {label: entry for label, entry in lexicon.entries.items() if entry.members}
    # What is read through a class with no members left is still read, word by word.
    listed = whole.only(np.array([label in entries for label in whole.labels])[whole.classes])
    graph = listed.trimmed().narrowed(WAYS_BUDGET)
    graph = graph.pruned(SYMBOL_BUDGET, _symbols(graph, entries, Spacing(snapshot.tokenizer)))
    endings, ended = _commonest_endings(graph, lexicon.entries)
    coverage, left_out = report.coverage * ended * graph.mass / listed.mass, report.left_out
    if coverage < report.coverage * (1 - 1e-5):
        lost = report.coverage - coverage
        left_out += (f"the graph's rarest paths, about {lost:.1%} of the stream",)
    return Fitted(
        graph, entries, endings, Report(describe_graph(graph, entries), coverage, left_out)
    )


def _symbols(graph: Automaton, entries: dict[str, Entry], spacing: Spacing) -> Int64s:
    """For each arc, the most alternatives that it adds: to go on, and to end by word or phrase."""
    kinds = {
        label: {
            (spacing.before(text), spacing.after(text), is_word(text)) for text in entry.members
        }
        for label, entry in entries.items()
    }
    afters = {after for found in kinds.values() for _, after, _ in found}
    onward = np.array([len({kind[:2] for kind in kinds.get(label, ())}) for label in graph.labels])
    ending = np.array([len(kinds.get(label, ())) for label in graph.labels])
    final = graph.finals[graph.targets] > 0
    return len(afters) * (onward[graph.classes] + final * ending[graph.classes])


def _commonest_members(entries: dict[str, Entry]) -> dict[str, Entry]:
    members = [(uses, text) for entry in entries.values() for text, uses in entry.members.items()]
    members.sort(key=lambda member: -member[0])
    words = {*[text for _, text in members if " " not in text][:WORD_BUDGET]}
    phrases = [text for _, text in members if " " in text]
    by_words = set()
    # A phrase with two readings doubles the parser's work, so only a small graph has it.
    if len(phrases) + len(entries) > PHRASE_BUDGET:
        by_words = {text for text in phrases if words.issuperset(text.split(" "))}
    kept = words.union([text for text in phrases if text not in by_words][:PHRASE_BUDGET])
    cut = {}
    for label, entry in entries.items():
        read = sum(uses for text, uses in entry.members.items() if text in kept or text in by_words)
        listed = {text: uses for text, uses in entry.members.items() if text in kept}
        share = entry.share * read / sum(entry.members.values())
        cut[label] = replace(entry, members=listed, share=share)
    return cut


def _commonest_endings(graph: Automaton, entries: dict[str, Entry]) -> tuple[set[str], float]:
    """With the share of all endings that they make."""
    chances = np.zeros(len(graph.labels))
    np.maximum.at(chances, graph.classes, graph.finals[graph.targets])
    uses = {
        text: count * chance
        for label, chance in zip(graph.labels, chances.tolist(), strict=True)
        for text, count in entries[label].members.items()
        if chance and is_word(text)
    }
    costs = {word: 0.5 ** max(len(word) - _SHORT, 0) for word in uses}
    ranked = sorted(uses, key=lambda word: costs[word] / uses[word])
    room = bisect(list(accumulate(map(costs.__getitem__, ranked))), ENDING_BUDGET)
    lost = sum(map(uses.__getitem__, ranked[room:]))
    return set(ranked[:room]), 1 - lost / max(sum(uses.values()), 1e-12)
