"""The best templates: those that the learner counted, their variations, then likely paths."""

import math
from itertools import islice

import numpy as np

from ablstream.export.automaton import Automaton
from ablstream.export.paths import MAX_PHRASES, Labels, likeliest_paths, variations
from ablstream.grammar.snapshot import Snapshot

_VARIED = 400  # of the counted templates
# A path that was not counted is rarer than any that was: on average, by about this much.
_UNCOUNTED = 1 / 16

# The class ids of each template, and the share of the stream that it accounts for.
Templates = dict[Labels, float]


def best_templates(
    snapshot: Snapshot, graph: Automaton, shares: dict[str, float], limit: int
) -> Templates:
    """At most `limit`, best first, when only that share of each class's uses can be read."""
    traffic = {
        template.classes: template.uses / max(snapshot.sentences, 1)
        for template in snapshot.grammar.templates
        if template.uses
    }
    readable = {
        path: weight * math.prod(shares.get(label, 0.0) for label in path)
        for path, weight in traffic.items()
    }
    found = dict(_ranked(readable)[:limit])
    ceiling = min(traffic.values(), default=math.inf) * _UNCOUNTED

    def fill(paths: Templates, ceiling: float) -> None:
        for path, weight in _ranked(paths):
            if len(found) < limit:
                found.setdefault(path, 1 / (1 / weight + 1 / ceiling))

    if len(found) < limit:
        fill(variations(graph, dict(islice(found.items(), _VARIED))), ceiling)
    if len(found) < limit:
        likeliest = list(islice(likeliest_paths(graph), limit))
        fill(dict(reversed(likeliest)), ceiling / 4)
    return found


def _ranked(templates: Templates) -> list[tuple[Labels, float]]:
    usable = [item for item in templates.items() if item[1] and 0 < len(item[0]) <= MAX_PHRASES]
    return sorted(usable, key=lambda item: -item[1])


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
