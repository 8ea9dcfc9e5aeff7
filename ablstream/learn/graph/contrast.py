"""Build the class graph by contrast between the stream and the stream out of order.

As in contrastive estimation (Smith and Eisner 2005), a step from one class to the next costs the
log of how much likelier it is in a disordered utterance than in a real one. A state is the last
class's group and a debt: recent costs add up and usual steps pay them off, as in a CUSUM test. So
one odd step passes, and a few in a row do not.
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float64s, Int64s, Records, tally
from ablstream.grammar.class_bigrams import EDGE, follow_chances
from ablstream.learn.graph.successions import Successions

MOST_ARCS = 60_000
_GROUPS = 200
_OPEN_GROUPS = 16
_DEBTS = 2
_DRIFT = 0.8  # nats added to each step, so that only clearly usual steps pay off debt
_SHUFFLED = 0.1  # the share of disorder that is any order at all, rather than a local slip
_DISCOUNT = 0.8
_PRIOR = 0.1  # uses added to both sides of the contrast
_FEWEST_USES = 0.02  # expected uses of an arc in as much text again


class Arcs(NamedTuple):
    """Sorted by (source, class). State 0 is the start, and reading class 0 ends the utterance."""

    states: int
    sources: Int64s
    classes: Int64s
    targets: Int64s
    weights: Float64s


class Contrast:
    def __init__(self, successions: Successions, open_classes: Bools) -> None:
        """The last class must be the one that takes any rare words."""
        natural = successions.natural
        self._group = group = _groups(natural, open_classes)

        def by_group(counts: Records) -> Float64s:
            grouped = np.zeros((group.max() + 1, len(group)))
            np.add.at(grouped, group, counts)
            return grouped

        slipped = by_group(natural.T + 2 * successions.skipping) / 3
        natural, repeated = by_group(natural), by_group(successions.repeated) > 0
        self._uses = natural.sum(axis=1)
        shuffled = np.outer(self._uses, natural.sum(axis=0)) / max(natural.sum(), 1)
        disorder = (1 - _SHUFFLED) * slipped + _SHUFFLED * shuffled + _PRIOR
        expected = _smooth(natural, (natural > 0) & (natural <= 2) & ~repeated)
        self._chances = expected / expected.sum(axis=1, keepdims=True).clip(1e-9)
        self._costs = _costs(disorder, expected + _PRIOR, open_classes, group) + _DRIFT
        self._costs[repeated] = self._costs[repeated].clip(max=0)
        self._repeated = repeated
        self._weights = follow_chances(by_group(successions.traffic))

    def arcs(self, tolerance: float) -> Arcs:
        """The graph that allows a debt of `tolerance` nats, cut down to its most used arcs."""
        groups = len(self._costs)
        steps = np.round(self._costs * (_DEBTS - 0.5) / tolerance).astype(np.int64)
        debts = (steps + np.arange(_DEBTS)[:, None, None]).clip(0)
        allowed = debts < _DEBTS
        targets = np.where(allowed, debts, 0) * groups + self._group
        targets[:, :, EDGE] = 0
        visits = np.zeros((_DEBTS, groups))
        visits[0] = self._uses
        for _ in range(3):  # spread each group's uses over its debts
            visits = tally(
                targets.ravel(), (visits[:, :, None] * self._chances * allowed).ravel(), visits.size
            ).reshape(visits.shape)
            visits[0] += 1e-6
            visits *= self._uses / visits.sum(axis=0)
        flow = visits[:, :, None] * self._chances * allowed
        flow[0] += self._repeated * self._uses.sum()
        cells = np.flatnonzero(flow > _FEWEST_USES)
        if len(cells) > MOST_ARCS:
            cells = np.sort(cells[np.argpartition(-flow.ravel()[cells], MOST_ARCS)[:MOST_ARCS]])
        debt, group, classes = np.unravel_index(cells, flow.shape)
        weights = self._weights[group, classes]
        return Arcs(
            visits.size, debt * groups + group, classes, targets[debt, group, classes], weights
        )


def _smooth(counts: Float64s, seldom: Bools) -> Float64s:
    """Unseen steps get the mass of seldom-seen ones, so a rigid stream gets a rigid graph."""
    spare = np.outer(seldom.sum(axis=1), seldom.sum(axis=0)) / max(seldom.sum(), 1)
    return counts + _DISCOUNT * (spare - seldom)


def _costs(disorder: Float64s, natural: Float64s, open_classes: Bools, group: Int64s) -> Float64s:
    """Rare words take the cheapest open class, so none may be cheaper than its own uses warrant."""
    costs = np.log(disorder / natural)
    open_groups = np.isin(np.arange(len(costs)), group[open_classes])[:, None]
    entering = np.minimum(costs[:, -1:], np.log((disorder + disorder[:, -1:]) / natural))
    rest = group[-1]
    leaving = np.minimum(costs[rest], np.log((disorder + disorder[rest]) / natural))
    floors = np.where(open_groups, leaving, entering)
    return np.where(open_groups != open_classes, np.maximum(costs, floors), costs)


def _groups(counts: Float64s, open_classes: Bools) -> Int64s:
    """Classes with much the same followers share states. The edge and the rest stay alone."""
    group = np.zeros(len(counts), np.int64)
    inner = np.arange(1, len(counts) - 1)
    for chosen, most in ((~open_classes, _GROUPS), (open_classes, _OPEN_GROUPS)):
        labels = inner[chosen[inner]]
        group[labels] = group.max() + 1 + _cluster_rows(counts[labels], most)
    group[-1] = group.max() + 1
    return group


def _cluster_rows(counts: Float64s, most: int) -> Int64s:
    """K-means on the rows as distributions, seeded with the heaviest."""
    if len(counts) <= most:
        return np.arange(len(counts))
    overall = (counts.sum(axis=0) + 1e-3) / (counts.sum() + 1)
    centres = counts[np.argsort(-counts.sum(axis=1), kind="stable")[:most]]
    for _ in range(4):
        chances = (centres + 5 * overall) / (centres.sum(axis=1, keepdims=True) + 5)
        nearest = (counts @ np.log(chances).T).argmax(axis=1)
        centres = np.zeros_like(centres)
        np.add.at(centres, nearest, counts)
    return nearest
