"""Spread people's answers over the sample: by a random walk from each, then by the mixture."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from ablstream.arrays import Bools, Float32s, Int32s, tally
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import indicator, unit_rows
from ablstream.learn.intents.mixture import Mixture
from ablstream.learn.intents.neighbours import sparse_neighbours, stochastic, wander
from ablstream.learn.intents.regression import fit_weights
from ablstream.learn.intents.space import Space, centred
from ablstream.learn.intents.vectors import Vectors, unit_length

UNTAUGHT = -1

_RESTART = 0.1  # the share of a walk that starts anew at each step
_SPARSE_STEPS = 3  # the first, which reach few sentences
_NEVER = np.float32(1e-20)  # the mass where no walk arrives


class Spread(NamedTuple):
    """An entry for each sentence of the sample."""

    names: Int32s  # or UNTAUGHT
    certainty: Float32s  # that name's share of all that spoke for any


def spread_answers(
    space: Space, labels: Int32s, rows: csr_array, answers: Vectors, names: Int32s
) -> Spread:
    """`labels` are the sample's clusters, and `rows` its vectors, with the answers' features."""
    size, cosines = int(names.max()) + 1, sparse_neighbours(answers.matrix, rows)
    # A name may be for what nobody in the stream asks, and then a stray likeness means nothing.
    best = cosines.max(axis=1).toarray() if len(labels) else np.zeros(len(names))
    usual = tally(names, best, size) / np.bincount(names)
    placed = (best + usual[names]) / 2 >= tuning.ALIKE
    if not placed.any():
        return Spread(np.full(len(labels), UNTAUGHT, np.int32), np.zeros(len(labels), np.float32))
    places, seeds = stochastic(cosines[placed].power(4)), indicator(names[placed], size)
    answered = np.zeros((labels.max() + 1, size), bool)
    answered[labels[places.argmax(axis=1)], names[placed]] = True
    nats = np.log(_walk_from(space.walk, (places.T @ stochastic(seeds.T).T).tocsr()) + _NEVER)
    reached = _are_taught(space, labels, places, answered.sum(axis=1) > 0)[labels]
    reached &= nats.max(axis=1) > np.log(2 * _NEVER)
    # Neighbours share values more than they share "on" or "off", and clusters know better.
    nats += answered[labels] * np.float32(tuning.AT_HOME)
    nats += tuning.OWN_WORDING * _judged_by(answers, names, rows)
    if space.encoded is not None:
        nats = _with_centres(nats, unit_rows(centred(space.encoded)), reached)
    favoured = nats.argmax(axis=1).astype(np.int32)
    nats -= nats[np.arange(len(nats)), favoured, None]
    odds = np.exp(nats, out=nats)
    total = odds.sum(axis=1)
    margins = -np.log((total - 1).clip(1e-4, 1))

    # A cluster that is like no answer is a topic of its own, and competes with the names.
    before = np.append(np.where(reached, favoured, size + labels), names).astype(np.int32)
    rows = vstack([rows, tuning.ANSWER_WEIGHT * answers.matrix], "csr")
    links = space.walk.copy()
    links.resize(len(before), len(before))
    inertia = np.pad(tuning.HOLD * margins * reached, (0, len(names))).astype(np.float32)
    mixture = Mixture(rows, links, int(before.max()) + 1)
    after = mixture.refine(before, before, inertia, tuning.PASSES)[: len(labels)]
    taught = after < size
    shares = odds[np.arange(len(after)), after * taught] / total
    return Spread(np.where(taught, after, UNTAUGHT).astype(np.int32), shares * taught)


def _with_centres(nats: Float32s, encoded: Float32s, reached: Bools) -> Float32s:
    """Self-training: a name gains by how near its utterances lie, as the encoder sees them."""
    revised = nats
    for _ in range(2):
        members = indicator(revised.argmax(axis=1)[reached], nats.shape[1])
        centres = unit_rows(members.T @ encoded[reached])
        revised = nats + encoded @ (tuning.ENCODER_NATS * centres.T)
    return revised


def _walk_from(walk: csr_array, starts: csr_array) -> Float32s:
    """[sentence, name]. Each name starts with the same mass, so a common one floods no other."""
    near = starts
    for _ in range(_SPARSE_STEPS):
        near = walk @ near + _RESTART * starts
    return wander(walk, near.toarray(), tuning.WALK_STEPS - _SPARSE_STEPS)


def _judged_by(answers: Vectors, names: Int32s, rows: csr_array) -> Float32s:
    """[row, name]: the log odds, by a classifier fitted to the answers alone."""
    counts = ((answers.matrix > 0).T @ indicator(names, names.max() + 1)).tocsr()
    # What only one of a name's several answers has is more likely a value than its wording.
    counts.data[(counts.data == 1) & (np.bincount(names)[counts.indices] > 2)] = 0
    counts.eliminate_zeros()
    offsets, intents, weights = fit_weights(answers, names, counts, np.arange(len(names)), 0)
    return rows @ csr_array((weights, intents, offsets), counts.shape).toarray()


def _are_taught(space: Space, labels: Int32s, places: csr_array, answered: Bools) -> Bools:
    """[cluster]: it holds an answer, or lies near one and is worded like one that does."""
    members = indicator(labels, len(answered)).T
    near = (unit_rows(members @ space.points) @ unit_rows(places @ space.points).T).max(axis=1)
    wording = unit_length((members @ space.vectors.matrix).tocsr())
    worded = (wording @ wording[answered].T).toarray().max(axis=1)
    return answered | (near * worded >= tuning.AKIN**2)
