"""Many sentences drawn from the graph at once, as arrays of member numbers."""

import numpy as np

from ablstream.arrays import Float64s, Int64s
from ablstream.export.automaton import Automaton

_MOST_PHRASES = 100  # a longer sentence is cut off


class Choices:
    """Weighted options in groups. Every group that is drawn from must have an option."""

    def __init__(self, groups: Int64s, weights: Float64s) -> None:
        self._order = np.argsort(groups, kind="stable")
        groups = groups[self._order]
        shares = weights[self._order] / np.bincount(groups, weights[self._order])[groups]
        self._bounds = np.cumsum(shares)
        numbers = np.arange(groups[-1] + 1)
        self._first = np.searchsorted(groups, numbers, "left")
        self._last = np.searchsorted(groups, numbers, "right") - 1
        self._floors = np.concatenate([[0.0], self._bounds])[self._first]

    def draw(self, groups: Int64s, random: np.random.Generator) -> Int64s:
        places = np.searchsorted(self._bounds, self._floors[groups] + random.random(len(groups)))
        return self._order[np.clip(places, self._first[groups], self._last[groups])]


def sample_paths(
    graph: Automaton, count: int, random: np.random.Generator
) -> tuple[Int64s, Int64s]:
    """The sentence and the class of every phrase, in order."""
    ends = np.flatnonzero(graph.finals)
    ways = Choices(
        np.concatenate([graph.sources, ends]), np.concatenate([graph.weights, graph.finals[ends]])
    )
    going, states = np.arange(count), np.zeros(count, np.int64)
    sentences, classes = [], []
    for _ in range(_MOST_PHRASES):
        arcs = ways.draw(states, random)
        going, arcs = going[arcs < len(graph)], arcs[arcs < len(graph)]
        sentences.append(going)
        classes.append(graph.classes[arcs])
        states = graph.targets[arcs]
    order = np.argsort(np.concatenate(sentences), kind="stable")
    return np.concatenate(sentences)[order], np.concatenate(classes)[order]
