"""Keep only the part of a graph that reads some utterance."""

import numpy as np

from ablstream.arrays import Bools, Int64s
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.model import Arc, Graph
from ablstream.learn.graph.contrast import Arcs


def trimmed_graph(arcs: Arcs, labels: list[str], readable: Bools) -> Graph:
    """Without classes that are not `readable`, dead ends or unreachable states; normalised."""
    ending = arcs.classes == EDGE
    inner = readable[arcs.classes] & ~ending
    sources, targets = arcs.sources[inner], arcs.targets[inner]
    ending &= arcs.sources != 0  # no utterance is empty
    live = _reach(np.zeros(1, int), sources, targets, arcs.states)
    live &= _reach(arcs.sources[ending], targets, sources, arcs.states)
    inner &= live[arcs.sources] & live[arcs.targets]
    ending &= live[arcs.sources]

    totals = np.bincount(arcs.sources, arcs.weights * (inner | ending), arcs.states)
    weights = arcs.weights / totals.clip(1e-300)[arcs.sources]
    number = np.cumsum(live) - 1
    columns = (
        number[arcs.sources[inner]].tolist(),
        [labels[label] for label in arcs.classes[inner].tolist()],
        number[arcs.targets[inner]].tolist(),
        weights[inner].tolist(),
    )
    finals = zip(number[arcs.sources[ending]].tolist(), weights[ending].tolist(), strict=True)
    return Graph(0, list(map(Arc, *columns)), list(finals))


def _reach(seeds: Int64s, sources: Int64s, targets: Int64s, states: int) -> Bools:
    reached = np.zeros(states, bool)
    while len(seeds):
        reached[seeds] = True
        seeds = targets[reached[sources] & ~reached[targets]]
    return reached
