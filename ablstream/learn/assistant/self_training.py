"""Give the sample soft labels, as a product of experts.

The answers' classifier knows what tells names apart. The discovered intents find other wordings.
Naive Bayes, fitted to the labels so far (Nigam et al. 2000), finds other words. So does an encoder.
"""

from typing import NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s
from ablstream.grammar.understanding import GUESSES
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.naive_bayes import NaiveBayes
from ablstream.learn.counts import unit_length
from ablstream.learn.intents.kmeans import indicator, unit_rows
from ablstream.learn.intents.learner import Discovery
from ablstream.learn.intents.neighbours import wander
from ablstream.learn.intents.space import Space, centred
from ablstream.learn.intents.tuning import MOST_CELLS


class Seeds(NamedTuple):
    """The lessons, as the sample's features see them."""

    lessons: Int64s  # [seed]
    rows: csr_array  # [seed, feature]
    labels: csr_array  # [seed, name]: its weight
    places: csr_array  # [seed, sentence]: the cosines of the nearest
    encoded: Float32s | None  # [seed, dimension]

    @property
    def nearness(self) -> Float32s:
        """[seed]: the cosine of the very nearest."""
        return self.places.max(axis=1).toarray()


class SoftLabels(NamedTuple):
    """An entry for each of the chosen sentences, or else for each seed."""

    names: Int32s  # [sentence, place]: the likeliest first
    chances: Float32s  # they sum to 1
    votes: Float32s  # of the seeds in its cluster, for its first name
    borne_out: Bools  # [seed]: whether the labelled sample alone would name it rightly
    contradicted: Bools  # [seed]: it would not, although it holds utterances like the seed


def reach(seeds: Seeds, space: Space) -> Int64s:
    """The sentences to label: as many as fit, of those that walks from the seeds reach most."""
    size, room = len(space.vectors), MOST_CELLS // seeds.labels.shape[1]
    if size <= room:
        return np.arange(size)
    starts = seeds.places.power(2).T @ seeds.labels.data
    mass = wander(space.walk, starts, tuning.WALK_STEPS)
    return np.sort(np.argsort(-mass, kind="stable")[:room])


def label_sample(
    seeds: Seeds, discovery: Discovery, chosen: Int64s, logits: Float32s
) -> SoftLabels:
    """`logits` are the answers' classifier's, for each of the `chosen` sentences and each name."""
    space, clusters = discovery.space, discovery.clusters.labels
    rows = space.vectors.matrix
    rows = rows[chosen] if len(chosen) < len(clusters) else rows
    votes, homes = _votes(seeds, clusters), clusters[chosen]
    prior = tuning.BY_ANSWERS * logits
    prior += tuning.BY_CLUSTERS * votes[homes]
    encoded = None if space.encoded is None else unit_rows(centred(space.encoded))[chosen]
    if space.encoded is not None and seeds.encoded is not None:
        prior += tuning.BY_ENCODER * _ridge(seeds.encoded, seeds.labels, space.encoded[chosen])

    nats, plain = prior, _plain(rows)
    for _ in range(tuning.ROUNDS):
        model = NaiveBayes(rows, nats.argmax(axis=1), prior.shape[1])
        borne_out = model.fit_of(seeds.rows).argmax(axis=1) == seeds.labels.indices
        # As in a kernel perceptron, a seed that the labels contradict pulls on all that is like it.
        contradicted = ~borne_out & (seeds.nearness >= 0.5)
        wrong = np.flatnonzero(contradicted)[-tuning.MOST_COMPARED :]
        pulls = (plain @ _plain(seeds.rows[wrong]).T).power(4) @ seeds.labels[wrong]
        prior[pulls.tocoo().coords] += tuning.BY_CORRECTIONS * pulls.data.clip(max=0.5)
        nats = model.left_out() * tuning.BY_WORDS + prior
        if encoded is not None:
            nats += tuning.BY_ENCODER * (encoded @ unit_rows(model.members.T @ encoded).T)

    names = np.empty((len(chosen), min(GUESSES, nats.shape[1])), np.int32)
    best, each = np.empty(names.shape, np.float32), np.arange(len(chosen))
    for place in range(names.shape[1]):
        names[:, place] = name = nats.argmax(axis=1)
        best[:, place], nats[each, name] = nats[each, name], -np.inf
    chances = scipy.special.softmax(best, axis=1)
    return SoftLabels(names, chances, votes[homes, names[:, 0]], borne_out, contradicted)


def _ridge(seeds: Float32s, labels: csr_array, points: Float32s) -> Float32s:
    """[point, name]: ridge regression of the seeds' names on their vectors."""
    gram = seeds.T @ seeds + np.eye(seeds.shape[1], dtype=np.float32) / 2
    return points @ np.linalg.solve(gram, (labels.T @ seeds).T)


def _plain(rows: csr_array) -> csr_array:
    """With every feature alike, so that a common verb counts as much as a rare value."""
    return unit_length((rows > 0).astype(np.float32))


def _votes(seeds: Seeds, clusters: Int32s) -> Float32s:
    """[cluster, name]: its share of the seeds there, times how often two in one cluster agree."""
    homes = indicator(clusters[seeds.places.argmax(axis=1)], clusters.max() + 1)
    votes = (homes.T @ seeds.labels.multiply(seeds.nearness[:, None] ** 4)).toarray()
    totals = votes.sum(axis=1, keepdims=True)
    agreeing, others = ((each - 1).clip(0).sum() for each in (votes.max(axis=1), totals))
    return votes / (totals + 0.5) * (agreeing + 1) / (others + 2)
