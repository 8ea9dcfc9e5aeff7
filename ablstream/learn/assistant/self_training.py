"""Give the sample soft labels, as a product of three experts.

The answers' classifier knows what tells names apart. Random walks from the answers (Zhou et al.
2004) find other wordings. Naive Bayes, fitted to the labels so far (Nigam et al. 2000), finds
other words.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, tally
from ablstream.learn.assistant import tuning
from ablstream.learn.intents.kmeans import indicator, unit_rows
from ablstream.learn.intents.neighbours import wander
from ablstream.learn.intents.space import Space, centred
from ablstream.learn.intents.vectors import unit_length

# What the chance that a label is right is a logistic function of.
SIGNALS = ("log chance", "log mass", "log of all mass", "likeness")
_LABELS = 3  # of an utterance


class Seeds(NamedTuple):
    """The lessons, as the sample's features see them."""

    rows: csr_array  # [lesson, feature]
    labels: csr_array  # [lesson, name]: its weight
    places: csr_array  # [lesson, sentence]: the cosines of the nearest


class SoftLabels(NamedTuple):
    """An entry for each of the chosen sentences, but for the last field."""

    names: Int32s  # [sentence, place]: the likeliest first
    chances: Float32s  # they sum to 1
    signals: Float32s
    agreement: float  # the share of the lessons that the labelled sample alone would name rightly


def reached_by(seeds: Seeds, space: Space) -> Int64s:
    """The sentences to label: all, or as many as there is room for of those nearest to a seed."""
    most = tuning.MOST_CELLS // seeds.labels.shape[1]
    if len(space.vectors) <= most:
        return np.arange(len(space.vectors))
    mass = _walk(space.walk, csr_array(seeds.places.power(2).sum(axis=0)[:, None]))[:, 0]
    return np.sort(np.argsort(-mass, kind="stable")[:most])


def label_sample(seeds: Seeds, space: Space, chosen: Int64s, logits: Float32s) -> SoftLabels:
    """`logits` are the answers' classifier's, for each of the `chosen` sentences and each name."""
    walk, rows, each = space.walk, space.vectors.matrix, np.arange(len(chosen))
    starts = (seeds.places.power(2).T @ seeds.labels).tocsr()
    if len(chosen) < len(space.vectors):
        walk, rows, starts = walk[chosen][:, chosen], rows[chosen], starts[chosen]
    used = np.flatnonzero(np.bincount(rows.indices))
    rows, taught, mass = rows[:, used], seeds.rows[:, used], _walk(walk, starts)
    of_answers, of_walks, of_words = map(np.float32, tuning.EXPERTS)
    prior = of_answers * logits + of_walks * np.log(mass + np.float32(tuning.UNREACHED))
    encoded = None if space.encoded is None else unit_rows(centred(space.encoded))[chosen]

    nats = prior
    for _ in range(tuning.ROUNDS):
        labels = nats.argmax(axis=1)
        model = _NaiveBayes(rows, labels, prior.shape[1])
        nats = prior + of_words * model.left_out()
        if encoded is not None:
            centres = unit_rows(model.members.T @ encoded)
            nats += encoded @ (np.float32(tuning.ENCODER_WEIGHT) * centres.T)

    chances = softmax(nats, axis=1)
    names = np.empty((len(chosen), min(_LABELS, nats.shape[1])), np.int32)
    for place in range(names.shape[1]):
        names[:, place] = nats.argmax(axis=1)
        nats[each, names[:, place]] = -np.inf
    chances, best = np.take_along_axis(chances, names, axis=1), names[:, 0]

    centres = unit_length((seeds.labels.T @ seeds.rows).tocsr())[:, used].toarray()
    owners = each.repeat(np.diff(rows.indptr))
    cosines = tally(owners, rows.data * centres[best[owners], rows.indices], len(chosen))
    likeness = wander(walk, cosines[:, None].astype(np.float32), 3)
    masses = np.log(np.array([mass[each, best], mass.sum(axis=1)]) + tuning.UNREACHED)
    signals = np.column_stack([np.log(chances[:, 0]), *masses, likeness])

    # A lesson counts as far as the sample has anything like it.
    weights = seeds.places.max(axis=1).toarray() ** 2 * seeds.labels.data
    agreed = model.fit_of(taught).argmax(axis=1) == seeds.labels.indices
    agreement = float(weights @ agreed / max(weights.sum(), 1e-9))
    return SoftLabels(names, chances / chances.sum(axis=1, keepdims=True), signals, agreement)


def _walk(walk: csr_array, starts: csr_array) -> Float32s:
    """[sentence, name]"""
    mass, again = starts, (tuning.RESTART * starts).tocoo()
    for _ in range(2):  # these reach few sentences
        mass = walk @ mass + again
    dense = mass.toarray()
    for _ in range(tuning.WALK_STEPS - 2):
        dense = walk @ dense
        dense[again.row, again.col] += again.data
    return dense


class _NaiveBayes:
    """Of features weighed by what they tell of the labels, so that chatter counts for little.

    Names are smoothed towards the whole sample, or the largest would take all of a small one.
    """

    def __init__(self, rows: csr_array, labels: Int64s, size: int) -> None:
        self.members, self._labels = indicator(labels, size), labels
        counts = (self.members.T @ (rows > 0)).toarray().T
        usual = (counts.sum(axis=0) + 1e-6) / max(counts.sum(), 1)
        shares = (counts + 2 * usual) / (counts.sum(axis=1, keepdims=True) + 2)
        self._telling = (shares * np.log(shares / usual)).sum(axis=1).clip(1e-4)

        self._rows = rows = self._weighed(rows)
        self._counts = (self.members.T @ rows).toarray().T
        self._totals = self._counts.sum(axis=0)
        self._shares = self._counts.sum(axis=1) / max(self._totals.sum(), 1e-9)
        self._prior = np.float32(tuning.PRIOR * self._totals.sum() / len(labels) + 1e-9)
        self._logs = self._log_ratios(self._counts, self._totals, self._shares[:, None])

    def fit_of(self, rows: csr_array) -> Float32s:
        """[row, name]: the mean log ratio of a feature's chance in the name to that in any."""
        return self._fit(self._weighed(rows))

    def left_out(self) -> Float32s:
        """The same for its own rows, each as if it had not been counted."""
        rows, labels, each = self._rows, self._labels, np.arange(len(self._labels))
        fits, owners, sums = self._fit(rows), each.repeat(np.diff(rows.indptr)), rows.sum(axis=1)
        counts = self._counts[rows.indices, labels[owners]] - rows.data
        totals = (self._totals[labels] - sums).clip(0)[owners]
        logs = self._log_ratios(counts.clip(0), totals, self._shares[rows.indices])
        fits[each, labels] = tally(owners, rows.data * logs, len(each)) / sums.clip(1e-9)
        return fits

    def _fit(self, rows: csr_array) -> Float32s:
        return rows @ self._logs / rows.sum(axis=1).clip(1e-9)[:, None]

    def _weighed(self, rows: csr_array) -> csr_array:
        cells = rows.data * self._telling[rows.indices], rows.indices, rows.indptr
        return unit_length(csr_array(cells, rows.shape))

    def _log_ratios(self, counts: Float32s, totals: Float32s, shares: Float64s) -> Float32s:
        own = (counts / shares + self._prior) / (totals + self._prior)
        return np.log(tuning.BACKGROUND + (1 - tuning.BACKGROUND) * own)
