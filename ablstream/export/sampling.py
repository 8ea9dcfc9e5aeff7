"""Sentences drawn from the sequence model, to estimate what a cut graph still reads.

The graph's own weights spread far wider than the stream does, and so overstate what a cut loses.
"""

from contextlib import suppress

import numpy as np

from ablstream.arrays import Bools
from ablstream.errors import SnapshotError
from ablstream.export.automaton import Automaton
from ablstream.export.word_lists import Entry
from ablstream.grammar.generate import generate
from ablstream.grammar.model import Arc, Grammar, Graph, PhraseClass
from ablstream.grammar.sequences.graph_walk import GraphWalker
from ablstream.grammar.sequences.ngrams import UNKNOWN, Ngrams
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import BOUNDARY, Sentences

_DRAWS, _LONGEST = 2_000, 40
_GIVING_UP = 0.05  # the chance of keeping a word that should be drawn again, as few may be left


def draw_sentences(snapshot: Snapshot) -> list[list[str]]:
    """Format 1 has only its graph to draw from."""
    if snapshot.sequences:
        return _from_ngrams(snapshot.sequences.ngrams)
    with suppress(SnapshotError):
        return generate(snapshot.grammar, _DRAWS, 0)
    return []


def _from_ngrams(ngrams: Ngrams) -> list[list[str]]:
    """Those with no unknown word."""
    table, rng = ngrams.table, np.random.default_rng(0)
    sums = np.append(0, np.cumsum(ngrams.chances))
    # ABSENT, the empty history, indexes the last item.
    firsts = np.append(table.first_extension[:-1], 0)
    lasts = np.append(table.first_extension[1:], len(ngrams.words))
    text = np.full((_DRAWS, _LONGEST), BOUNDARY)
    lengths, histories = np.zeros(_DRAWS, int), np.full(_DRAWS, BOUNDARY)
    going, longer = np.arange(_DRAWS), np.full(_DRAWS, ABSENT)  # the history backed off from
    while len(going):
        history = histories[going]
        points = sums[firsts[history]] + rng.random(len(going))
        rows = np.minimum(np.searchsorted(sums, points, "right") - 1, len(table) - 1)
        listed = points < sums[lasts[history]]
        backing = going[~listed & (history != ABSENT)]
        longer[backing] = histories[backing]
        histories[backing] = table.suffix[histories[backing]]
        # Backing off is for the words that the longer history does not list.
        again = table.extend(longer[going], table.last[rows]) != ABSENT
        listed &= ~again | (rng.random(len(going)) < _GIVING_UP)
        drawn, words = going[listed], table.last[rows[listed]]
        histories[drawn], longer[drawn] = rows[listed], ABSENT
        text[drawn, lengths[drawn]] = words
        lengths[drawn] += 1
        going = np.setdiff1d(going, drawn[(words == BOUNDARY) | (lengths[drawn] == _LONGEST)])
    known = text[(text != UNKNOWN).all(axis=1)].tolist()
    return [[ngrams.words[word] for word in row if word != BOUNDARY] for row in known]


def reads(graph: Automaton, entries: dict[str, Entry], sentences: list[list[str]]) -> Bools:
    """Which of the sentences the graph reads, with these members alone."""
    classes = {label: PhraseClass(entry.members, False, False) for label, entry in entries.items()}
    arcs = [Arc(source, *arc) for source, row in graph.rows().items() for arc in row]
    finals = [(state, 1.0) for state in graph.finals.nonzero()[0].tolist()]
    walker = GraphWalker(Grammar(classes, Graph(0, arcs, finals), []))
    return walker.accepts(Sentences.from_words(sentences))
