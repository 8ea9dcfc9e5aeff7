"""The graph: the sequence model's bigrams, summed over the members of each class."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int64s, tally
from ablstream.export.content.rules import nothing_to_export
from ablstream.export.report import Report, counted
from ablstream.export.words.lists import Entry, Speller
from ablstream.grammar.model import PhraseClass
from ablstream.grammar.sequences.ngrams import RESERVED, STEPS, Ngrams
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.sentences import BOUNDARY

# An arc's lift is its class's chance there, over that anywhere. It needs less with a listed bigram.
_LISTED_LIFT, _UNLISTED_LIFT = 0.1, 0.35
_CELLS = 70_000  # states times classes, which bounds the arcs


@dataclass(frozen=True)
class Graph:
    """An arc reads a member of a class. Class 0 is the end, and leads to state 0, which starts."""

    labels: list[str]  # [class]
    targets: Int64s  # [class]: the state after it
    weights: Float64s  # [state, class]: chances

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        ngrams = snapshot.sequences.ngrams
        classes = {k: c for k, c in snapshot.grammar.classes.items() if c.members or c.open}
        ends, begins = _edge_words(ngrams, list(classes.values()))
        size, rows = len(ngrams.words), np.flatnonzero(ngrams.table.lengths == 2)
        before, after = ngrams.table.prefix[rows], ngrams.table.last[rows]
        beyond = ngrams.chances[rows] - ngrams.backoffs[before] * ngrams.chances[after]
        listed = (ends @ csr_array((beyond, (before, after)), (size, size)) @ begins).toarray()
        chances = listed + np.outer(ends @ ngrams.backoffs[:size], ngrams.chances[:size] @ begins)
        anywhere = np.exp(snapshot.sequences.topics.rarity / -STEPS) @ begins
        targets, shares = _merge_states(chances, anywhere)
        chances = shares @ chances
        allowed = chances > np.where(shares @ listed > 0, _LISTED_LIFT, _UNLISTED_LIFT) * anywhere
        allowed[0] |= listed[0] > 0  # the start follows traffic, where a flood dwarfs the rest
        allowed[0, 0] = False  # no utterance is empty
        weights = chances * allowed
        return cls(["", *classes], targets, weights / weights.sum(axis=1)[:, None].clip(1e-300))

    def reading(self, shares: dict[str, float]) -> Self:
        """When only that share of each class's uses can be read. Dead ends are cut."""
        graph = replace(
            self, weights=self.weights * [1, *map(shares.get, self.labels[1:], repeat(0))]
        )
        steps = graph._steps() > 0
        live = _reached(steps) & _reached(steps.T)
        return replace(self, weights=graph.weights * np.outer(live, live[self.targets]))

    @cached_property
    def visits(self) -> Float64s:
        """[state]: the weight of all paths from the start to it. For state 0, of whole ones."""
        steps = self._steps()
        onward = np.vstack([np.zeros(len(steps)), steps[1:]])
        return np.linalg.solve(np.eye(len(steps)) - onward.T, steps[0])

    def arcs(self) -> dict[int, list[tuple[str, int, float]]]:
        """Each state's labels, next states and weights, heaviest first."""
        targets, arcs = self.targets.tolist(), {}
        for state, row in enumerate(self.weights):
            if read := np.argsort(-row, kind="stable")[: np.count_nonzero(row)].tolist():
                arcs[state] = [(self.labels[n], targets[n], row.item(n)) for n in read]
        return arcs

    def _steps(self) -> Float64s:
        """[state, next state]"""
        return self.weights @ np.eye(len(self.weights))[self.targets]


def select_graph(
    snapshot: Snapshot, speller: Speller, unknown: str | None = None
) -> tuple[Graph, dict[str, Entry], Report]:
    """The part of the graph that the format can say, and its classes."""
    whole, entries = Graph.of(snapshot), speller.classes(snapshot.grammar, unknown)
    graph = whole.reading({label: entry.share for label, entry in entries.items()})
    left_out = speller.left_out()
    open_classes = sum(c.open for c in snapshot.grammar.classes.values())
    if open_classes and not unknown:
        left_out += (f"unknown words, which {open_classes:,} of the classes also read",)
    if not graph.weights.any() or not any(entry.source.members for entry in entries.values()):
        raise nothing_to_export(snapshot, left_out)
    arcs = counted(int(np.count_nonzero(graph.weights[:, 1:])), "arc")
    phrases = counted(sum(len(entry.members) for entry in entries.values()), "phrase")
    coverage = snapshot.coverage * share_of_stream(snapshot, whole, graph)
    return graph, entries, Report(f"a graph of {arcs} over {phrases}", coverage, left_out)


def share_of_stream(snapshot: Snapshot, whole: Graph, part: Graph) -> float:
    """The part's weight, scaled so that the listed members alone give what was measured."""
    shares = {}
    for label, entry in snapshot.grammar.classes.items():
        uses = sum(entry.members.values())
        shares[label] = uses / max(uses + max(entry.unknown, 1) * entry.open, 1)
    listed = np.clip(whole.reading(shares).visits[0], 1e-12, 1 - 1e-9)
    return float(np.interp(part.visits[0], (0, listed, 1), (0, snapshot.sequences.public_share, 1)))


def _merge_states(chances: Float64s, uses: Float64s) -> tuple[Int64s, csr_array]:
    """Each class's state, and its share of that state.

    In a large grammar, a class takes the state of the common one that best predicts its followers.
    """
    states, uses = np.arange(len(chances)), uses.clip(1e-12)
    if chances.size > _CELLS:
        common = chances[1:][np.argsort(-uses[1:], kind="stable")[: _CELLS // len(chances) + 1]]
        nearest = (chances[1:] @ np.log(common.clip(1e-9)).T).argmax(axis=1)
        states[1:] = 1 + np.unique(nearest, return_inverse=True)[1]
    shares = uses / tally(states, uses, 0)[states]
    return states, csr_array((shares, (states, np.arange(len(states)))))


def _edge_words(ngrams: Ngrams, classes: list[PhraseClass]) -> tuple[csr_array, csr_array]:
    """The chance of each last word given the state, and of each state given the first word."""
    members = [{RESERVED[BOUNDARY]: 1}]
    members += [c.members | ({"\0": max(c.unknown, 1)} if c.open else {}) for c in classes]
    owners = np.repeat(np.arange(len(members)), list(map(len, members)))
    uses = np.fromiter(chain.from_iterable(map(dict.values, members)), float).clip(1)
    firsts = ngrams.number([phrase.partition(" ")[0] for phrase in chain(*members)])
    lasts = ngrams.number([phrase.rpartition(" ")[2] for phrase in chain(*members)])
    size = len(ngrams.words)
    ends = csr_array((uses / tally(owners, uses, 0)[owners], (owners, lasts)), (len(members), size))
    begins = csr_array((uses / tally(firsts, uses, 0)[firsts], (firsts, owners)), ends.shape[::-1])
    return ends, begins


def _reached(arcs: Bools) -> Bools:
    reached = np.arange(len(arcs)) == 0
    while (fresh := arcs[reached].any(axis=0) & ~reached).any():
        reached |= fresh
    return reached
