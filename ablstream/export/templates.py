"""The best templates: those that the learner counted, then the graph's likeliest paths."""

import heapq
import math
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from ablstream.export.automaton import Automaton
from ablstream.grammar.snapshot import Snapshot

MAX_PHRASES = 40  # in a template, or in a sentence of an unrolled graph

# The class ids of each template, and the share of the stream that it accounts for.
Templates = dict[tuple[str, ...], float]


def best_templates(snapshot: Snapshot, shares: dict[str, float], limit: int) -> Templates:
    """At most `limit`, best first, when only that share of each class's uses can be read."""
    found: Templates = {}
    for template in snapshot.grammar.templates:
        share = math.prod(shares.get(label, 0.0) for label in template.classes)
        if share and 0 < len(template.classes) <= MAX_PHRASES:
            found[template.classes] = share * template.uses / max(snapshot.sentences, 1)
    counted = {template.classes: template.uses for template in snapshot.grammar.templates}
    least = max(min(counted.values(), default=math.inf), 1) / max(snapshot.sentences, 1)
    paths = likeliest_paths(Automaton.of(snapshot.grammar.graph, shares))
    for path, weight in islice(paths, 2 * limit):
        if path not in counted and len(path) <= MAX_PHRASES:
            # A path as common as a counted template would have been counted: the graph overrates it.
            share = weight * snapshot.coverage
            found.setdefault(path, share * math.exp(-share / least))
    ranked = _ranked(found)
    ranked.sort(key=lambda item: item[0] not in counted)
    return dict(ranked[:limit])


def _ranked(templates: Templates) -> list[tuple[tuple[str, ...], float]]:
    return sorted(templates.items(), key=lambda item: -item[1])


def likeliest_paths(automaton: Automaton) -> Iterator[tuple[tuple[str, ...], float]]:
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
    heap: list[tuple[float, int, tuple[str, ...], float, int, int]] = []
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


def prefix_tree(templates: Templates) -> Automaton:
    """An automaton that reads just these templates, with their weights."""
    labels = list(dict.fromkeys(label for template in templates for label in template))
    index = {label: number for number, label in enumerate(labels)}
    states: dict[tuple[int, int], int] = {}
    through, ending = [1.0], [0.0]
    for template, weight in templates.items():
        weight, state = max(weight, 1e-12), 0
        for label in template:
            state = states.setdefault((state, index[label]), len(through))
            if state == len(through):
                through.append(0.0)
                ending.append(0.0)
            through[state] += weight
        ending[state] += weight
    sources, classes = np.array(list(states), np.int64).reshape(-1, 2).T
    totals = np.array(through)
    targets = np.arange(1, len(totals))
    weights = totals[targets] / totals[sources]
    return Automaton(labels, sources, classes, targets, weights, np.array(ending) / totals)
