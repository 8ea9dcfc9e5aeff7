"""The bigrams of a graph's sentences, for a snapshot of format 1, which has no sequence model."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ablstream.arrays import tally
from ablstream.export.automaton import Automaton
from ablstream.export.word_lists import WordLists
from ablstream.grammar.model import Graph
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN, Ngrams
from ablstream.text.sentences import BOUNDARY

_EDGE_WORDS = 1_500  # the commonest, whose pairs across phrases are counted
_PAIRS = 250_000
_LISTED = 0.95  # the rest of each word's weight goes to all words


def bigrams_of_graph(whole: Graph, lexicon: WordLists, unknown: str) -> Ngrams:
    graph = Automaton.of(whole, dict.fromkeys(lexicon.entries, 1.0))
    size, states = len(graph.labels) + 1, len(graph.finals)  # the last class is the boundary
    into, out_of = np.zeros((size, states)), np.zeros((states, size))
    np.add.at(into, (graph.classes, graph.targets), graph.visits[graph.sources] * graph.weights)
    np.add.at(out_of, (graph.sources, graph.classes), graph.weights)
    into[-1, 0], out_of[:, -1] = 1, graph.finals

    numbers = {RESERVED[BOUNDARY]: BOUNDARY, unknown: UNKNOWN}
    inner: Counter[tuple[int, int]] = Counter()
    rows = [(size - 1, BOUNDARY, BOUNDARY, 1.0)]
    for label, (entry, visits) in enumerate(
        zip(lexicon.entries.values(), into.sum(1), strict=False)
    ):
        total = sum(entry.members.values())
        for text, uses in entry.members.items():
            words = [numbers.setdefault(word, len(numbers)) for word in text.split(" ")]
            inner.update(dict.fromkeys(pairwise(words), visits * uses / total + 1e-12))
            rows.append((label, words[0], words[-1], uses / total))
    labels, firsts, lasts, shares = map(np.array, zip(*rows, strict=True))
    begins, ends = np.zeros((2, size, len(numbers)))
    np.add.at(begins, (labels, firsts), shares)
    np.add.at(ends, (labels, lasts), shares)

    pairs, counts = np.array(list(inner), int).reshape(-1, 2), np.array(list(inner.values()))
    totals = into.sum(1) @ ends + tally(pairs[:, 0], counts, len(numbers)) + 1e-12
    common = np.argsort(-totals, kind="stable")[:_EDGE_WORDS]
    across = ends[:, common].T @ (into @ out_of) @ begins[:, common]
    before, after = np.nonzero(across > np.sort(np.append(across, 0))[-_PAIRS:][0])
    pairs = np.concatenate([pairs, np.column_stack([common[before], common[after]])])
    counts = np.concatenate([counts, across[before, after]])

    table = NgramTable.of_words(len(numbers)).with_bigrams(len(numbers), *pairs.T)[0]
    chances = tally(table.extend(*pairs.T), _LISTED * counts / totals[pairs[:, 0]], len(table))
    chances[: len(numbers)] = totals / totals.sum()
    return Ngrams.from_chances([*RESERVED, *list(numbers)[len(RESERVED) :]], table, chances)
