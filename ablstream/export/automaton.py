"""The class graph as arrays, with the sums over its paths."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ablstream.arrays import Bools, Float64s, Int64s, tally
from ablstream.grammar.model import Graph

# Sums over paths stop once they settle, or when a loop has had this many rounds and this much work.
_ROUNDS = 200
_ARC_VISITS = 30_000_000
_SETTLED = 1e-7


@dataclass(frozen=True)
class Automaton:
    """State 0 starts. A path's weight is the share of the graph's sentences that take it."""

    labels: list[str]
    sources: Int64s
    classes: Int64s  # index `labels`
    targets: Int64s
    weights: Float64s
    finals: Float64s  # for each state

    @classmethod
    def of(cls, graph: Graph, shares: dict[str, float]) -> "Automaton":
        """The graph when only that share of each class's uses can be read."""
        index = {label: number for number, label in enumerate(shares)}
        states: defaultdict[int, int] = defaultdict(lambda: len(states))
        states[graph.start] = 0
        arcs = [arc for arc in graph.arcs if arc.label in index]
        rows = [(states[arc.source], index[arc.label], states[arc.target]) for arc in arcs]
        sources, classes, targets = np.array(rows, np.int64).reshape(-1, 3).T
        # A weight that was rounded to nothing must not cost the arc.
        weights = np.array([max(arc.weight, 1e-12) * shares[arc.label] for arc in arcs])
        finals = np.zeros(len(states))
        for state, weight in graph.finals:
            if state in states:
                finals[states[state]] = max(weight, 1e-12)
        return cls(list(shares), sources, classes, targets, weights, finals).trimmed()

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def visits(self) -> Float64s:
        """For each state, the weight of all paths from the start to it."""
        return self._sum_over_paths(self.at_start(), self._step_on)

    @cached_property
    def endings(self) -> Float64s:
        """For each state, the weight of all paths from it to an end."""
        return self._sum_over_paths(self.finals, self._step_back)

    @property
    def mass(self) -> float:
        """The share of the graph's sentences that is still read."""
        return float(self.endings[0] - self.finals[0])

    def rows(self) -> dict[int, list[tuple[str, int, float]]]:
        """Each state's (label, target, weight), heaviest first; the start state comes first."""
        order = np.lexsort((-self.weights, self.sources))
        columns = (self.sources, self.classes, self.targets, self.weights)
        rows = defaultdict(list)
        for source, number, target, weight in zip(
            *(c[order].tolist() for c in columns), strict=True
        ):
            rows[source].append((self.labels[number], target, weight))
        return dict(rows)

    def trimmed(self) -> "Automaton":
        """Without the arcs that lie on no path from the start to an end."""
        reached = _closure(np.arange(len(self.finals)) == 0, self.sources, self.targets)
        can_end = _closure(self.finals > 0, self.targets, self.sources)
        return self.only(np.flatnonzero(reached[self.sources] & can_end[self.targets]))

    def pruned(self, budget: int, costs: Int64s) -> "Automaton":
        """The arcs that sentences use most, whose costs add up to no more than the budget."""
        uses = self.visits[self.sources] * self.weights * self.endings[self.targets]
        order = np.argsort(-uses, kind="stable")
        return self.only(np.sort(order[np.cumsum(costs[order]) <= budget])).trimmed()

    def narrowed(self, most: Int64s | int) -> "Automaton":
        """With only the heaviest arcs of each state; `most` says how many, for each or for all."""
        order = np.lexsort((-self.weights, self.sources))
        limits = np.broadcast_to(most, self.finals.shape)
        ranks = np.arange(len(self)) - np.searchsorted(self.sources[order], self.sources[order])
        return self.only(np.sort(order[ranks < limits[self.sources[order]]])).trimmed()

    def only(self, arcs: Int64s | Bools) -> "Automaton":
        sources, classes, targets = self.sources[arcs], self.classes[arcs], self.targets[arcs]
        return Automaton(self.labels, sources, classes, targets, self.weights[arcs], self.finals)

    def at_start(self) -> Float64s:
        return (np.arange(len(self.finals)) == 0).astype(np.float64)

    def _step_on(self, weights: Float64s) -> Float64s:
        return tally(self.targets, weights[self.sources] * self.weights, len(weights))

    def _step_back(self, weights: Float64s) -> Float64s:
        return tally(self.sources, weights[self.targets] * self.weights, len(weights))

    def _sum_over_paths(self, term: Float64s, step: Callable[[Float64s], Float64s]) -> Float64s:
        total = term.copy()
        for _ in range(max(_ROUNDS, _ARC_VISITS // (len(self) + len(term) + 1000))):
            term = step(term)
            total += term
            if term.max() < _SETTLED:
                break
        return total


def _closure(reached: Bools, sources: Int64s, targets: Int64s) -> Bools:
    while (fresh := reached[sources] & ~reached[targets]).any():
        reached[targets[fresh]] = True
        open_arcs = ~reached[targets]
        sources, targets = sources[open_arcs], targets[open_arcs]
    return reached
