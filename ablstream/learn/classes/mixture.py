"""Group items by their counts of features, under a mixture of Dirichlet multinomials.

Each item in turn moves to the class that makes all the counts likeliest, or opens a new one, as in
a Chinese restaurant process. A class has to earn its place, so a small stream gets few. A pass
costs O(classes x counts), in sums that vectorise: only a shortlist of classes is scored exactly.
Where items have neighbours, their classes are the shortlist, and a pass costs O(counts).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, Records, fast_kernel, kernel
from ablstream.grammar.classes.class_bigrams import PRIOR
from ablstream.learn.counts import sum_rows
from ablstream.learn.exchange import UNPLACED
from ablstream.trees.prefetch import prefetch

_SHORTLIST = 6


class _Items(NamedTuple):
    offsets: Int32s
    features: Records  # unsigned, as they index
    counts: Int32s
    totals: Int32s  # [item, view]
    first_neighbours: Int32s  # empty if items have none
    neighbours: Int32s


class _Classes(NamedTuple):
    counts: Int32s  # [class, feature]
    priors: Float64s  # [feature]
    logs: Float32s  # [feature, class]. Empty if items have neighbours
    totals: Float64s  # [class, view], with the prior
    log_totals: Float32s  # [view, class]
    sizes: Int64s  # items
    appeal: Float32s  # the log prior of one more item; minus infinity if closed or empty
    closed: Bools
    herding: float
    boldness: float


class Mixture:
    """A view is a table of whole counts, [item, feature]. Each class has a multinomial over each.

    `prior` counts smooth each multinomial: `even` ones, or shared out as in all the items together.
    An item gains `herding` times the log of the number of items in the class that it joins. When
    first placed, it gains `boldness` for opening one: later moves can unite two classes, but seldom
    part one. `links` is [item, neighbour].
    """

    def __init__(
        self,
        views: list[csr_array],
        prior: float,
        herding: float,
        boldness: float = 0.0,
        even: bool = False,
        links: csr_array | None = None,
    ) -> None:
        self._table = table = hstack(views, "csr", np.int32)
        totals = np.column_stack([view.sum(axis=1) for view in views]).astype(np.int32)
        offsets, features = table.indptr.astype(np.int32), table.indices.astype(np.uint32)
        self._links = links
        near = np.zeros((2, 0), np.int32) if links is None else (links.indptr, links.indices)
        self._items = _Items(offsets, features, table.data, totals, near[0], near[1])
        overall = [np.ones(view.shape[1]) if even else view.sum(axis=0) + PRIOR for view in views]
        self._priors = np.concatenate([prior * sums / sums.sum() for sums in overall])
        self._prior, self._herding, self._boldness = prior, herding, boldness

    def assign(
        self, classes: Int32s, order: Int64s, inertia: Float64s, closed: Bools, passes: int
    ) -> Int32s:
        """Classes below `len(closed)`. Only the items in `order` move, or are placed if UNPLACED.

        An item leaves its first class only to gain more than its `inertia`, in nats, and never
        enters a `closed` one.
        """
        size, placed = len(closed), classes != UNPLACED
        counts = sum_rows(self._table, classes, size).astype(np.int32).toarray()
        totals = sum_rows(csr_array(self._items.totals), classes, size).toarray() + self._prior
        sizes = np.bincount(classes[placed], minlength=size)
        appeal = np.where(closed | (sizes == 0), -np.inf, self._herding * np.log(sizes.clip(1)))
        scored = counts[:, :0] if self._links is not None else counts + self._priors
        logs, log_totals = (np.log(x.T, dtype=np.float32, order="C") for x in (scored, totals))
        state = _Classes(
            counts,
            self._priors,
            logs,
            totals,
            log_totals,
            sizes,
            appeal.astype(np.float32),
            closed,
            self._herding,
            self._boldness,
        )
        first = classes.astype(np.int32)
        moved, scores, shortlist = (
            first.copy(),
            np.zeros(size, np.float32),
            np.zeros(_SHORTLIST + 3, int),
        )
        for _ in range(passes):
            before = moved.copy()
            _move_each(self._items, state, order, moved, first, inertia, scores, shortlist)
            if self._links is not None:  # an item is due again once a neighbour has moved
                order = order[(self._links @ (moved != before))[order] > 0]
        return moved


@fast_kernel
def _move_each(
    items: _Items,
    state: _Classes,
    order: Int64s,
    classes: Int32s,
    first: Int32s,
    inertia: Float64s,
    scores: Float32s,
    shortlist: Int64s,
) -> None:
    size, empty, is_linked = len(scores), 0, len(items.first_neighbours) > 0
    for item in order:
        home = classes[item]
        if is_linked:
            _list_neighbours(items, classes, item, shortlist[2:-1])
            if shortlist[2] == UNPLACED and state.sizes[-1]:  # it has nowhere to go
                continue
            shortlist[1] = home
            for label in shortlist[1:-1]:  # these counts are seldom in the processor's cache
                for feature in items.features[items.offsets[item] : items.offsets[item + 1]]:
                    if label != UNPLACED:
                        prefetch(state.counts[label], feature)
        if home != UNPLACED:
            _count(items, state, item, home, -1)
            empty = empty if state.sizes[home] else min(empty, home)
        while empty < size and (state.sizes[empty] or state.closed[empty]):
            empty += 1
        shortlist[0], shortlist[1] = first[item], home
        shortlist[-1] = empty if empty < size else UNPLACED
        if not is_linked:
            _draw_shortlist(items, state, item, scores, shortlist[2:-1])
        best, top = home, -np.inf
        for place in range(len(shortlist)):
            label = shortlist[place]
            if (
                label != UNPLACED
                and (place == 0 or label != first[item])
                and (place < 2 or label != home)
            ):
                gain = state.herding * math.log(max(state.sizes[label], 1))
                gain += _likelihood(items, state, item, label) + (0.0 if place else inertia[item])
                gain += state.boldness if home == UNPLACED and not state.sizes[label] else 0.0
                if gain > top + 1e-6:
                    best, top = label, gain
        classes[item] = best
        if best != UNPLACED:
            _count(items, state, item, best, 1)


@fast_kernel
def _count(items: _Items, state: _Classes, item: int, label: int, sign: int) -> None:
    """Add the item to the class, or take it out."""
    for entry in range(np.uint64(items.offsets[item]), np.uint64(items.offsets[item + 1])):
        feature = items.features[entry]
        state.counts[label, feature] += sign * items.counts[entry]
        if len(state.logs):
            state.logs[feature, label] = math.log(
                state.counts[label, feature] + state.priors[feature]
            )
    for view in range(items.totals.shape[1]):
        state.totals[label, view] += sign * items.totals[item, view]
        state.log_totals[view, label] = math.log(state.totals[label, view])
    state.sizes[label] += sign
    is_open = state.sizes[label] and not state.closed[label]
    state.appeal[label] = state.herding * math.log(state.sizes[label]) if is_open else -np.inf


@fast_kernel
def _list_neighbours(items: _Items, classes: Int32s, item: int, shortlist: Int64s) -> None:
    """The first of its neighbours' classes, other than its own.

    With `in`, each process would import Numba's array functions to load this.
    """
    count = 0
    for place in range(len(shortlist)):
        shortlist[place] = UNPLACED
    for entry in range(items.first_neighbours[item], items.first_neighbours[item + 1]):
        label = classes[items.neighbours[entry]]
        is_new = count < _SHORTLIST and label != classes[item] and label != UNPLACED
        for place in range(count):
            is_new &= shortlist[place] != label
        if is_new:
            shortlist[count] = label
            count += 1


@fast_kernel
def _draw_shortlist(
    items: _Items, state: _Classes, item: int, scores: Float32s, shortlist: Int64s
) -> None:
    """The classes whose present shares suit the item best."""
    for label in range(len(scores)):
        scores[label] = state.appeal[label]
    for view in range(items.totals.shape[1]):
        _add_scaled(scores, state.log_totals[view], np.float32(-items.totals[item, view]))
    for entry in range(np.uint64(items.offsets[item]), np.uint64(items.offsets[item + 1])):
        _add_scaled(scores, state.logs[items.features[entry]], np.float32(items.counts[entry]))
    for place in range(_SHORTLIST):
        shortlist[place] = UNPLACED
    floor = np.float32(-np.inf)
    for label in range(len(scores)):
        if scores[label] > floor:
            place = _SHORTLIST - 1
            while place and (
                shortlist[place - 1] < 0 or scores[shortlist[place - 1]] < scores[label]
            ):
                shortlist[place] = shortlist[place - 1]
                place -= 1
            shortlist[place] = label
            if shortlist[_SHORTLIST - 1] != UNPLACED:
                floor = scores[shortlist[_SHORTLIST - 1]]


@kernel
def _add_scaled(scores: Float32s, row: Float32s, factor: np.float32) -> None:
    for label in range(len(scores)):
        scores[label] += factor * row[label]


@fast_kernel
def _likelihood(items: _Items, state: _Classes, item: int, label: int) -> float:
    """The log chance of the item's counts, given those of the class."""
    total, product, counts = 0.0, 1.0, state.counts[label]
    for entry in range(np.uint64(items.offsets[item]), np.uint64(items.offsets[item + 1])):
        feature, added = items.features[entry], items.counts[entry]
        known = counts[feature] + state.priors[feature]
        if added > 8:
            total += math.lgamma(known + added) - math.lgamma(known)
        else:  # the same, with far fewer logarithms. The usual counts take no branch
            one, two = known + 1 if added > 1 else 1.0, known + 2 if added > 2 else 1.0
            product *= (known if added else 1.0) * one * two
            for step in range(3, added):
                product *= known + step
            if not 1e-200 < product < 1e200:
                total, product = total + math.log(product), 1.0
    for view in range(items.totals.shape[1]):
        known, added = state.totals[label, view], items.totals[item, view]
        total -= math.lgamma(known + added) - math.lgamma(known) if added else 0.0
    return total + math.log(product)
