"""A graph without cycles that reads as much as it can of one with them.

States are sorted into stages by how early they come in sentences. An arc to a later stage stays
in the same copy of the graph, and any other leads into the next copy. Most arcs in use lead
onward, so most sentences need few copies.
"""

import numpy as np

from ablstream.arrays import Int64s
from ablstream.export.automaton import Automaton, largest

_STAGES = 8  # more would save arcs, but loaders recurse as deep as the longest path


def unrolled(graph: Automaton, copies: int, budget: int) -> Automaton:
    """The `budget` most used arcs of those copies. Every arc leads to a higher state number."""
    states = len(graph.finals)
    ranks, stages = _order(graph)
    leaves = stages[graph.targets] <= stages[graph.sources]
    staying, leaving = graph.only(~leaves), graph.only(leaves)
    onward = graph.weights * graph.endings[graph.targets]
    entering = graph.at_start()
    arcs, uses = [], []
    for _ in range(copies):
        visits = entering
        for _ in range(_STAGES):
            visits = entering + staying.step_on(visits)
        live = np.flatnonzero(visits[graph.sources])
        arcs.append(live[largest(visits[graph.sources[live]] * onward[live], budget)])
        uses.append(visits[graph.sources[arcs[-1]]] * onward[arcs[-1]])
        entering = leaving.step_on(visits)

    kept = largest(np.concatenate(uses), budget)
    copy = np.repeat(np.arange(copies), [len(some) for some in arcs])[kept]
    originals = np.concatenate(arcs)[kept]
    part = graph.only(originals)
    sources = ranks[part.sources] + copy * states
    targets = ranks[part.targets] + (copy + leaves[originals]) * states
    finals = np.tile(graph.finals[np.argsort(ranks)], copies + 1)
    return Automaton(graph.labels, sources, part.classes, targets, part.weights, finals).trimmed()


def _order(graph: Automaton) -> tuple[Int64s, Int64s]:
    """Each state's rank by mean position, and its stage. Stages have equal traffic."""
    positions = graph.sum_over_paths(graph.visits, graph.step_on) / np.maximum(graph.visits, 1e-300)
    positions[0] = -1
    order = np.argsort(positions, kind="stable")
    traffic = np.cumsum((graph.visits * graph.endings)[order])
    ranks = np.argsort(order)
    return ranks, np.ceil(_STAGES * traffic / max(traffic[-1], 1e-300)).astype(np.int64)[ranks]
