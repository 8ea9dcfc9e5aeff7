"""Sentences drawn from the sequence model, to estimate what a cut graph still reads.

The graph's own weights spread far wider than the stream does, and so overstate what a cut loses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np

from ablstream.errors import SnapshotError
from ablstream.export.automaton import Automaton
from ablstream.grammar.generate import generate
from ablstream.grammar.ngrams import UNKNOWN, Ngrams
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import BOUNDARY

_DRAWS, _LONGEST = 2_000, 40


def draw_sentences(snapshot: Snapshot) -> list[list[str]]:
    """Format 1 has only its graph to draw from."""
    if snapshot.sequences:
        return _from_ngrams(snapshot.sequences.ngrams)
    with suppress(SnapshotError):
        return generate(snapshot.grammar, _DRAWS, 0)
    return []


def _from_ngrams(ngrams: Ngrams) -> list[list[str]]:
    """Those with no unknown word. Backing off may draw a word that the history listed."""
    table, rng = ngrams.table, np.random.default_rng(0)
    sums = np.append(0, np.cumsum(ngrams.chances))
    # ABSENT, the empty history, indexes the last item.
    firsts = np.append(table.first_extension[:-1], 0)
    lasts = np.append(table.first_extension[1:], len(ngrams.words))
    text = np.full((_DRAWS, _LONGEST), BOUNDARY)
    lengths, histories = np.zeros(_DRAWS, int), np.full(_DRAWS, BOUNDARY)
    going = np.arange(_DRAWS)
    while len(going):
        history = histories[going]
        points = sums[firsts[history]] + rng.random(len(going))
        rows = np.minimum(np.searchsorted(sums, points, "right") - 1, len(table) - 1)
        listed = points < sums[lasts[history]]
        histories[going] = np.where(listed, rows, table.suffix[history])
        histories[going[~listed & (history == ABSENT)]] = ABSENT
        drawn, words = going[listed], table.last[rows[listed]]
        text[drawn, lengths[drawn]] = words
        lengths[drawn] += 1
        going = np.setdiff1d(going, drawn[(words == BOUNDARY) | (lengths[drawn] == _LONGEST)])
    known = text[(text != UNKNOWN).all(axis=1)].tolist()
    return [[ngrams.words[word] for word in row if word != BOUNDARY] for row in known]


def reader(
    graph: Automaton, members: Mapping[str, Iterable[str]], ends: Callable[[str], bool] = bool
) -> Callable[[list[str]], bool]:
    """Whether the graph reads a sentence. `ends` says which members can be its last."""
    owners, targets = defaultdict(list), defaultdict(list)
    for number, label in enumerate(graph.labels):
        for text in members.get(label, ()):
            owners[text].append(number)
    cells = zip(graph.sources.tolist(), graph.classes.tolist(), strict=True)
    for cell, target in zip(cells, graph.targets.tolist(), strict=True):
        targets[cell].append(target)
    longest = max((text.count(" ") + 1 for text in owners), default=1)

    def reads(words: list[str]) -> bool:
        reached: list[set[int]] = [{0}, *(set() for _ in words)]
        for start, states in enumerate(reached):
            for end in range(start + 1, min(start + longest, len(words)) + 1) if states else ():
                text = " ".join(words[start:end])
                if text in owners and (end < len(words) or ends(text)):
                    for number in owners[text]:
                        reached[end].update(*(targets.get((s, number), ()) for s in states))
        return any(graph.finals[state] for state in reached[-1])

    return reads
