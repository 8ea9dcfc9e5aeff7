"""Spread people's answers over the sample, by a random walk from each of them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int32s
from ablstream.learn.intents import tuning
from ablstream.learn.intents.discovery import Clusters
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.intents.neighbours import sparse_neighbours, stochastic

UNTAUGHT = -1


class Spread(NamedTuple):
    """An entry for each sentence of the sample."""

    names: Int32s  # or UNTAUGHT
    certainty: Float32s  # from 0 to 1


def spread_answers(clusters: Clusters, answers: csr_array, names: Int32s) -> Spread:
    """`answers` are rows like the sample's, and `names` numbers what each was called."""
    nearest = stochastic(sparse_neighbours(answers, clusters.vectors.matrix).power(4))
    seeds = (nearest.T @ indicator(names, names.max() + 1)).toarray()
    mass = seeds
    for _ in range(tuning.WALK_STEPS):
        mass = clusters.walk @ mass + 0.1 * seeds
    totals = mass.sum(axis=1)
    reached = totals > 0.01 * totals.mean()
    found = np.where(reached, mass.argmax(axis=1), UNTAUGHT).astype(np.int32)
    return Spread(found, mass.max(axis=1) / (totals + 0.1 * totals.mean() + 1e-9))
