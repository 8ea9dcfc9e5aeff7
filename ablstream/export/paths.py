"""Whole paths through the graph: the likeliest of all, and those next to given ones."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from ablstream.export.automaton import Automaton

MAX_PHRASES = 40  # in a template
_WAYS_TRIED = 20  # at each state, when a path is varied

Labels = tuple[str, ...]


def likeliest_paths(automaton: Automaton) -> Iterator[tuple[Labels, float]]:
    """Paths of at least one arc by falling weight, each at the cost of its length.

    A state's ways on are ranked by the best path that they allow. A path takes the first at
    every state, and leaves each runner-up on a heap.
    """
    best = automaton.finals
    for _ in range(MAX_PHRASES):
        previous, best = best, automaton.finals.copy()
        np.maximum.at(best, automaton.sources, automaton.weights * previous[automaton.targets])
    best_from, finals, rows = best.tolist(), automaton.finals.tolist(), automaton.rows()
    ranked: dict[int, list[tuple[float, str, int, float]]] = {}

    def ways_on(state: int) -> list[tuple[float, str, int, float]]:
        """(best weight from here, label, target, weight); ending has no label."""
        if state not in ranked:
            ways = [(w * best_from[to], label, to, w) for label, to, w in rows.get(state, ())]
            ways.append((finals[state], "", state, finals[state]))
            ranked[state] = sorted((way for way in ways if way[0]), key=lambda way: -way[0])
        return ranked[state]

    order = count()
    heap: list[tuple[float, int, Labels, float, int, int]] = []
    if ways_on(0):
        heap.append((0.0, next(order), (), 1.0, 0, 0))
    while heap:
        _, _, path, weight, state, rank = heapq.heappop(heap)
        while len(path) <= MAX_PHRASES:
            ways = ways_on(state)
            if rank + 1 < len(ways):
                runner_up = (
                    -weight * ways[rank + 1][0],
                    next(order),
                    path,
                    weight,
                    state,
                    rank + 1,
                )
                heapq.heappush(heap, runner_up)
            _, label, state, factor = ways[rank]
            weight *= factor
            if not label:
                break
            path, rank = (*path, label), 0
        if path:
            yield path, weight


def variations(automaton: Automaton, weights: dict[Labels, float]) -> dict[Labels, float]:
    """Paths that add, drop or change one class of a weighted path, and share in its weight.

    The graph remembers little of what it has read, so its likeliest paths are mostly fragments.
    These match half as many new utterances again.
    """
    rows, finals = automaton.rows(), automaton.finals.tolist()
    steps = {(s, label): (to, w) for s, row in rows.items() for label, to, w in reversed(row)}

    def chance(state: int, labels: Labels) -> float:
        product = 1.0
        for label in labels:
            if (state, label) not in steps:
                return 0.0
            state, weight = steps[state, label]
            product *= weight
        return product * finals[state]

    found: defaultdict[Labels, float] = defaultdict(float)
    for path, weight in weights.items():
        state = 0
        for place in range(len(path) + 1):
            rest = path[place:]
            if not (usual := chance(state, rest)):
                break
            endings = [rest[1:]]
            for label, _, _ in rows.get(state, [])[:_WAYS_TRIED]:
                endings += [(label, *rest), (label, *rest[1:])]
            for ending in endings:
                if likely := chance(state, ending):
                    found[path[:place] + ending] += weight * min(likely / usual, 1.0)
            state = steps[state, rest[0]][0] if rest else state
    return found
