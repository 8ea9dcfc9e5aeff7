"""Spread people's answers over the sample: by a random walk from each, and then by the mixture."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from ablstream.arrays import Bools, Float32s, Int32s
from ablstream.learn.intents import tuning
from ablstream.learn.intents.discovery import Clusters
from ablstream.learn.intents.kmeans import indicator, unit_rows
from ablstream.learn.intents.mixture import refine
from ablstream.learn.intents.neighbours import stochastic
from ablstream.learn.intents.regression import fit_weights
from ablstream.learn.intents.vectors import Vectors, unit_length

UNTAUGHT = -1

_RESTART = 0.1  # the share of a walk that starts anew at each step
_NAMES_AT_ONCE = 64


class Spread(NamedTuple):
    """An entry for each sentence of the sample."""

    names: Int32s  # or UNTAUGHT
    certainty: Float32s  # the share of the walks reaching it that came from that name


def spread_answers(
    clusters: Clusters, answers: Vectors, nearest: csr_array, names: Int32s
) -> Spread:
    """`answers` are rows like the sample's, `nearest` their neighbours, `names` their numbers."""
    size, labels = int(names.max()) + 1, clusters.labels
    steps = stochastic(nearest.power(4))
    # Each name starts with the same mass, so that a common one does not flood a rare one.
    seeds = (steps.T @ stochastic(indicator(names, size).T).T).tocsc()
    sharp = stochastic(clusters.walk.power(2))
    mass = np.empty((len(labels), size), np.float32)
    for first in range(0, size, _NAMES_AT_ONCE):
        part = start = seeds[:, first : first + _NAMES_AT_ONCE].toarray("C")
        start = _RESTART * start
        for _ in range(tuning.WALK_STEPS):
            part = sharp @ part
            part += start
        mass[:, first : first + _NAMES_AT_ONCE] = part

    # Neighbours share values more than they share "on" or "off", and clusters know better.
    homes, placed = labels[steps.argmax(axis=1)], steps.sum(axis=1) > 0
    answered = np.zeros((len(clusters.ids), size), bool)
    answered[homes[placed], names[placed]] = True
    mass[answered[labels]] *= tuning.AT_HOME

    # The more answers a name has, the more their own wording decides, and the less their place.
    logits = _judged_by(answers, names, clusters.vectors.matrix)
    logits -= logits.max(axis=1, keepdims=True)
    mass *= np.exp(logits)
    margins = -np.partition(np.pad(logits, ((0, 0), (0, 1)), constant_values=-9), -2)[:, -2]

    # A cluster that is like no answer is a topic of its own, and competes with the names.
    reached = _are_taught(clusters, steps, answered.any(axis=1))[labels] & mass.any(axis=1)
    before = np.append(np.where(reached, mass.argmax(axis=1), size + labels), names).astype(
        np.int32
    )
    rows = vstack([clusters.vectors.matrix, tuning.ANSWER_WEIGHT * answers.matrix], "csr")
    walk = clusters.walk.copy()
    walk.resize(len(before), len(before))  # an answer has no neighbours, so it keeps its name
    after = refine(
        rows,
        walk,
        before,
        np.append(logits.argmax(axis=1), names).astype(np.int32),
        np.append(tuning.HOLD * margins * reached, 0 * names).astype(np.float32),
    )[: len(labels)]
    taught = after < size
    shares = mass[np.arange(len(after)), after * taught] / mass.sum(axis=1).clip(1e-20)
    return Spread(np.where(taught, after, UNTAUGHT).astype(np.int32), shares * taught)


def _judged_by(answers: Vectors, names: Int32s, rows: csr_array) -> Float32s:
    """[row, name]: the scores of a classifier that is fitted to the answers alone."""
    counts = ((answers.matrix > 0).T @ indicator(names, names.max() + 1)).tocsr()
    offsets, intents, weights = fit_weights(answers, names, counts, np.arange(len(names)), 0)
    return rows @ csr_array((weights, intents, offsets), counts.shape).toarray()


def _are_taught(clusters: Clusters, steps: csr_array, taught: Bools) -> Bools:
    """[cluster]: it holds an answer, or lies near one and is worded like one that does."""
    members = indicator(clusters.labels, len(clusters.ids)).T
    if taught.any():
        centres = unit_rows(members @ clusters.points)
        near = (centres @ unit_rows(steps @ clusters.points).T).max(axis=1)
        wording = unit_length((members @ clusters.vectors.matrix).tocsr())
        worded = (wording @ wording[taught].T).max(axis=1).toarray().ravel()
        taught |= near * worded >= tuning.AKIN**2
    return taught
