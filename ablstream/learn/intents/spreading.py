"""Spread people's answers over the sample: by a random walk from each, then by the mixture."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from ablstream.arrays import Bools, Float32s, Int32s
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import indicator, unit_rows
from ablstream.learn.intents.mixture import Mixture
from ablstream.learn.intents.neighbours import sparse_neighbours, stochastic
from ablstream.learn.intents.regression import fit_weights
from ablstream.learn.intents.space import Space
from ablstream.learn.intents.vectors import Vectors, unit_length

UNTAUGHT = -1

_RESTART = 0.1  # the share of a walk that starts anew at each step


class Spread(NamedTuple):
    """An entry for each sentence of the sample."""

    names: Int32s  # or UNTAUGHT
    certainty: Float32s  # that name's share of all that spoke for any


def place_answers(space: Space, answers: Vectors) -> csr_array:
    """[answer, sentence]: the nearest of the sample, with weights that sum to 1."""
    return stochastic(sparse_neighbours(answers.matrix, space.vectors.matrix).power(4))


def spread_answers(space: Space, labels: Int32s, answers: Vectors, names: Int32s) -> Spread:
    """`labels` are the sample's clusters, and `names` numbers what each answer was called."""
    size, places = int(names.max()) + 1, place_answers(space, answers)
    mass = _walk_from(space.walk, places, names)
    # Neighbours share values more than they share "on" or "off", and clusters know better.
    placed, answered = places.sum(axis=1) > 0, np.zeros((labels.max() + 1, size), bool)
    answered[labels[places.argmax(axis=1)][placed], names[placed]] = True
    mass[answered[labels]] *= tuning.AT_HOME
    # The more answers a name has, the more their own wording decides, and the less their place.
    odds = _judged_by(answers, names, space.vectors.matrix)
    mass *= odds
    favoured = odds.argmax(axis=1).astype(np.int32)
    odds[np.arange(len(odds)), favoured] = 0
    margins = -np.log(odds.max(axis=1).clip(1e-4))

    # A cluster that is like no answer is a topic of its own, and competes with the names.
    reached = _are_taught(space, labels, places, answered.sum(axis=1) > 0)[labels] & mass.any(
        axis=1
    )
    before = np.append(np.where(reached, mass.argmax(axis=1), size + labels), names)
    rows = vstack([space.vectors.matrix, tuning.ANSWER_WEIGHT * answers.matrix], "csr")
    links = space.walk.copy()
    links.resize(len(before), len(before))
    inertia = np.pad(tuning.HOLD * margins * reached, (0, len(names))).astype(np.float32)
    mixture = Mixture(rows, links, int(before.max()) + 1)
    after = mixture.refine(before, np.append(favoured, names), inertia, tuning.PASSES)[
        : len(labels)
    ]
    taught = after < size
    shares = mass[np.arange(len(after)), after * taught] / mass.sum(axis=1).clip(1e-20)
    return Spread(np.where(taught, after, UNTAUGHT).astype(np.int32), shares * taught)


def _walk_from(walk: csr_array, places: csr_array, names: Int32s) -> Float32s:
    """[sentence, name]. Each name starts with the same mass, so a common one floods no other."""
    seeds = (places.T @ stochastic(indicator(names, names.max() + 1).T).T).tocoo()
    mass = seeds.toarray("C")
    for _ in range(tuning.WALK_STEPS):
        mass = walk @ mass
        mass[seeds.row, seeds.col] += _RESTART * seeds.data
    return mass


def _judged_by(answers: Vectors, names: Int32s, rows: csr_array) -> Float32s:
    """[row, name]: the odds against the likeliest, by a classifier fitted to the answers alone."""
    counts = ((answers.matrix > 0).T @ indicator(names, names.max() + 1)).tocsr()
    # What only one of a name's several answers has is more likely a value than its wording.
    counts.data[(counts.data == 1) & (np.bincount(names)[counts.indices] > 2)] = 0
    counts.eliminate_zeros()
    offsets, intents, weights = fit_weights(answers, names, counts, np.arange(len(names)), 0)
    logits = rows @ csr_array((weights, intents, offsets), counts.shape).toarray()
    logits -= logits.max(axis=1, keepdims=True)
    return np.exp(logits, out=logits)


def _are_taught(space: Space, labels: Int32s, places: csr_array, answered: Bools) -> Bools:
    """[cluster]: it holds an answer, or lies near one and is worded like one that does."""
    if not answered.any():
        return answered
    members = indicator(labels, len(answered)).T
    near = (unit_rows(members @ space.points) @ unit_rows(places @ space.points).T).max(axis=1)
    wording = unit_length((members @ space.vectors.matrix).tocsr())
    worded = (wording @ wording[answered].T).toarray().max(axis=1)
    return answered | (near * worded >= tuning.AKIN**2)
