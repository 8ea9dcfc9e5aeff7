"""Cut the graph down to what llguidance follows under its default limits."""

from bisect import bisect
from dataclasses import replace
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Int64s, tally
from ablstream.export.automaton import Automaton
from ablstream.export.gbnf_rows import START, cost_of, is_tight, last_words, read_together
from ablstream.export.gbnf_text import is_word
from ablstream.export.report import Report
from ablstream.export.sampling import draw_sentences, reads
from ablstream.export.selection import describe_graph, select_graph
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry, WordLists, has_codes
from ablstream.grammar.snapshot import Snapshot

SYMBOL_BUDGET = 48_000  # of the 65,000 that a grammar may have, those for arcs
WORD_BUDGET = 3_000  # for the lexer's work on one token
# The parser holds at most 2,000 items at a word, and makes at most 50,000 for one token.
WAYS_BUDGET = 400  # out of one state
ROW_BUDGET = 1_850  # items at a word; the rest are for the word just read
_INTENTS_SHARE = 0.4  # of those items
INITIAL_BUDGET = 1_500  # at a word; each takes about 80 of the lexer's 200,000 steps for a token
PHRASE_BUDGET = 60  # where most can be read word by word
_WHOLE_PHRASES = 400  # where they are not
_SMALL = 200  # classes and phrases, in a graph that keeps them all
ENDING_BUDGET = 700  # short words; a long one is seldom the start of a token, and counts for less
_SHORT = 5  # letters


class Fitted(NamedTuple):
    graph: Automaton
    entries: dict[str, Entry]
    endings: set[str]  # the words that can end a sentence
    items: dict[str, int]  # the most that the parser holds after each word
    tight: bool  # some words have no spaces around them
    report: Report


def fit_graph(snapshot: Snapshot, lexicon: WordLists) -> Fitted:
    everything, uncut = select_graph(snapshot, lexicon)
    drawn = draw_sentences(snapshot)
    drawn = list(compress(drawn, reads(everything, lexicon.entries, drawn)))
    bigrams = snapshot.sequences is not None
    lexicon = replace(lexicon, entries=_commonest_members(lexicon.entries, bigrams))
    whole, report = select_graph(snapshot, lexicon)
    entries = {
        label: entry
        for label, entry in lexicon.entries.items()
        if entry.members or has_codes(entry.source, is_word)
    }
    # What is read through a class with no members left is still read, word by word.
    listed = whole.only(np.array([label in entries for label in whole.labels])[whole.classes])
    spacing = Spacing(snapshot.tokenizer)
    tight = is_tight(entries.values(), spacing)
    costs = np.array([cost_of(lexicon.entries[label], spacing, tight) for label in whole.labels])
    graph = listed.trimmed().narrowed(WAYS_BUDGET)
    graph = graph.pruned(SYMBOL_BUDGET, _alternatives(graph, costs))
    room = ROW_BUDGET * (1 - _INTENTS_SHARE * bool(snapshot.grammar.intents))
    graph, items = _within_rows(graph, entries, costs, room)
    endings = _commonest_endings(graph, lexicon.entries)
    enders = {
        text.rpartition(" ")[2] for e in entries.values() for text in e.members if not is_word(text)
    }
    ended = [words for words in drawn if words[-1] in endings or words[-1] in enders]
    kept = (
        reads(graph, entries, ended).sum() / len(drawn) if drawn else graph.mass / everything.mass
    )
    coverage = uncut.coverage * float(kept)
    left_out = report.left_out
    if lost := round(uncut.coverage - coverage, 4):
        left_out += (f"the graph's rarest paths, about {lost:.1%} of the stream",)
    report = Report(describe_graph(graph, entries), coverage, left_out)
    return Fitted(graph, entries, endings, items, tight, report)


def _within_rows(
    graph: Automaton, entries: dict[str, Entry], costs: Int64s, room: float
) -> tuple[Automaton, dict[str, int]]:
    """States that one phrase can reach together lose their rarest arcs until their items fit."""
    numbers = {label: number for number, label in enumerate(graph.labels)}
    inside, initials = costs.T[2:]
    leads = np.zeros((len(numbers), len(graph.finals)), bool)
    leads[graph.classes, graph.targets] = True
    together = {text: frozenset(labels) for text, labels in read_together(entries).items()}
    groups = {labels: row for row, labels in enumerate(dict.fromkeys(together.values()))}
    reached = [leads[[numbers[label] for label in labels]].any(axis=0) for labels in groups]
    active = np.array([*reached, graph.at_start()], np.float32)
    most = np.full(len(graph.finals), WAYS_BUDGET)
    while True:
        graph = graph.narrowed(most)
        final = graph.finals[graph.targets] > 0
        rows = active @ tally(graph.sources, _alternatives(graph, costs), len(most))
        read = []
        for arcs in (slice(None), final):
            reads = np.zeros(leads.T.shape, np.float32)
            reads[graph.sources[arcs], graph.classes[arcs]] = 1
            read.append(active @ reads > 0)
            rows += read[-1] @ inside
        crowded = active[(rows > room) | (read[0] @ initials > INITIAL_BUDGET)].any(axis=0)
        if not crowded.any():
            break
        most[crowded] = 0.85 * most[crowded]
    items = {START: int(rows[-1])}
    for text, labels in together.items():
        for word in last_words(text):
            items[word] = max(items.get(word, 0), int(rows[groups[labels]]))
    return graph, items


def _alternatives(graph: Automaton, costs: Int64s) -> Int64s:
    """For each arc, the most that it adds: to go on, and to end by word or phrase."""
    onward, ending = costs[graph.classes].T[:2]
    return onward + ending * (graph.finals[graph.targets] > 0)


def _commonest_members(entries: dict[str, Entry], bigrams: bool) -> dict[str, Entry]:
    """A graph of `bigrams` also reads a phrase word by word. That of format 1 does not."""
    members = [(uses, text) for entry in entries.values() for text, uses in entry.members.items()]
    members.sort(key=lambda member: -member[0])
    words = {*[text for _, text in members if " " not in text][:WORD_BUDGET]}
    phrases = [text for _, text in members if " " in text]
    # A phrase with two readings doubles the parser's work, so only a small graph has it.
    by_words, most = set(), _WHOLE_PHRASES
    if bigrams and len(phrases) + len(entries) > _SMALL:
        by_words = {text for text in phrases if words.issuperset(text.split(" "))}
        most = PHRASE_BUDGET
    kept = words.union([text for text in phrases if text not in by_words][:most])
    cut = {}
    for label, entry in entries.items():
        read = sum(uses for text, uses in entry.members.items() if text in kept or text in by_words)
        listed = {text: uses for text, uses in entry.members.items() if text in kept}
        share = entry.share * (read / sum(entry.members.values()) if entry.members else 1)
        cut[label] = replace(entry, members=listed, share=share)
    return cut


def _commonest_endings(graph: Automaton, entries: dict[str, Entry]) -> set[str]:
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
    return set(ranked[:room])
