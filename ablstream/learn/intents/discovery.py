"""Find intents with no labels, continuing those of the last snapshot.

The model is a Dirichlet mixture of multinomials (Yin and Wang 2014). It starts from too many
clusters, which k-means makes, and their linkage decides how many remain.
"""

from functools import partial
from itertools import takewhile
from math import ceil, isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, ranges
from ablstream.grammar.intents.linkage import agglomerate
from ablstream.learn.classes.mixture import Mixture
from ablstream.learn.counts import unit_length
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, indicator, kmeans, refit, unit_rows
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.neighbours import links_between, stochastic
from ablstream.learn.intents.paradigms import find_values
from ablstream.learn.intents.space import Space, centred
from ablstream.learn.intents.vectors import clustering_lifts
from ablstream.learn.memo import TOLERANCE
from ablstream.learn.threads import together
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import inherit_ids
from ablstream.text.privacy import PUBLIC_UTTERANCES
from ablstream.text.sentences import HIDDEN, Sentences


def extend(
    utterances: Utterances, space: Space, valued: Bools, homes: Int32s, young: Bools
) -> tuple[Int32s, Bools, Float64s] | None:
    """Place a few `young` utterances, which have never been clustered, and move no others.

    Those of a new topic are clustered among themselves, and the rest join their neighbours. Gives
    the labels, which are still young, and the new topic's links. None if they are many or frequent.
    """
    if not (homes == NEW).any():
        return homes, young, np.zeros((homes.max(initial=-1) + 1,) * 2)
    if young.mean() > TOLERANCE or _frequent(utterances)[young].any():
        return None
    near, labels = space.neighbours_of(chosen := np.flatnonzero(young)), homes.copy()
    apart = (2 * (near @ young) > near.sum(axis=1)) & (np.diff(near.indptr) > PUBLIC_UTTERANCES)
    apart &= 2 * np.count_nonzero(apart) >= tuning.NEIGHBOURS
    if len(own := chosen[apart]):
        labels[own], young = NEW, young.copy()
        part, young[own] = space.take(own, near[apart]), False
        labels[own] = homes.max() + 1 + cluster(utterances, part, valued, labels, own)
    votes = near.power(2) @ indicator(labels + 1, labels.max() + 2)[:, 1:]
    labels[chosen] = np.where(labels[chosen] == NEW, votes.argmax(axis=1), labels[chosen])
    members = indicator(labels, labels.max() + 1)
    links = (members[own].T @ stochastic(near[apart].power(2)) @ members).toarray()
    return labels, young, (links + links.T) / 2


def cluster(
    utterances: Utterances, space: Space, valued: Bools, homes: Int32s, chosen: Int64s
) -> Int32s:
    """Labels for the `chosen` utterances, of which `space` is made.

    `valued` marks slots' values, and `homes` has each utterance's published cluster, or NEW.
    """
    sentences = utterances.anonymous.take(chosen)
    classed = valued[ranges(utterances.sentences.starts[chosen], sentences.lengths + 1)]
    without_values = partial(_without_values, space, sentences, classed)
    points, (rows, wording) = together(lambda: space.points, without_values)
    if not points.any():
        return np.zeros(len(chosen), np.int32)
    most = min(tuning.SEEDS_A_ROOT * isqrt(round(utterances.variety)), tuning.MOST_INTENTS)
    more = ceil(most * min(np.mean(homes == NEW) + TOLERANCE, 1))
    homes, share = homes[chosen], len(chosen) / len(homes)
    labels = _renumbered(kmeans(points, homes, more, np.random.default_rng(space.seed)))
    everyone = np.ones(len(chosen), bool)
    for again in (False, True):
        if space.encoded is None:
            weighted = _topical(rows, labels) if again else rows
            labels = _fitted(weighted, space.walk, labels, everyone, tuning.HERDING)
        labels = _merged(wording, space.walk, labels, homes, share)
        if space.encoded is not None:  # it knows better than the words do
            labels = _renumbered(refit(unit_rows(space.walk @ centred(space.encoded)), labels))
    # So far each counted once. What is said often is placed again, and may open its own cluster.
    frequent = _frequent(utterances)[chosen]
    repeats = np.where(frequent, sentences.weights.clip(max=tuning.MOST_REPEATS), 1)
    repeated = csr_array(wording * repeats[:, None])
    labels = _fitted(repeated, space.walk, labels, frequent, 0.0, frequent.sum())
    if share < 1:  # a new topic's values may have no class yet, and would be taken for rivals
        return labels
    return split_rivals(sentences, classed, labels)


def _without_values(
    space: Space, sentences: Sentences, classed: Bools
) -> tuple[csr_array, csr_array]:
    """Rows to cluster, and rows to compare clusters by. Only the first keep the members of slots.

    Some of those tell requests apart.
    """
    varied = find_values(sentences, np.not_equal(sentences.words, HIDDEN), space.seed)
    rows = space.vectors.without(varied, varied & ~classed)
    return rows, space.vectors.without(varied | classed, ~classed)


def _topical(rows: csr_array, labels: Int32s) -> csr_array:
    """Weigh features by how they keep to clusters: rarity cannot tell "loan" from "anyway"."""
    counts = rows.astype(bool).T @ indicator(labels, labels.max() + 1)
    lifts = clustering_lifts(counts, counts.sum(axis=1), np.bincount(labels))
    return unit_length(csr_array(rows * np.sqrt(np.log1p(lifts, dtype=np.float32))))


def _fitted(
    rows: csr_array, walk: csr_array, labels: Int32s, moving: Bools, herding: float, room: int = 0
) -> Int32s:
    """The mixture's labels, under Jeffreys' prior.

    With `room` for so many new clusters the prior is halved, as one utterance must pay for each.
    """
    if not moving.any():
        return labels
    spread, size = np.bincount(rows.indices, minlength=rows.shape[1]), labels.max() + 1 + room
    commonest = np.sort(np.argsort(-spread, kind="stable")[: tuning.MOST_CELLS // size])
    counts = (rows[:, commonest] * tuning.COUNTS).rint().astype(np.int32)
    counts.eliminate_zeros()
    prior = len(commonest) / 2 / (2 if room else 1)
    mixture = Mixture([counts], prior, herding, even=True, links=walk)
    costs, closed = np.zeros(len(labels)), np.zeros(size, bool)
    return _renumbered(mixture.assign(labels, np.flatnonzero(moving), costs, closed, tuning.PASSES))


def _merged(
    wording: csr_array, walk: csr_array, labels: Int32s, homes: Int32s, share: float
) -> Int32s:
    """Links find other wordings of a request, and the cosine one wording with other values.

    The rows are this `share` of the sample.
    """
    groups, links = np.arange(labels.max() + 1), links_between(walk, labels)
    sums = indicator(labels, len(groups)).T @ wording
    products = (sums @ sums.T).toarray().astype(float)
    lengths = np.sqrt(products.diagonal()).clip(1e-9)
    # Clusters that share little wording are linked by their values, or for want of neighbours.
    trust = (2 * products / np.outer(lengths, lengths)).clip(max=1) ** 2
    # Two published intents need twice the links, or those near the threshold would come and go.
    published = np.isin(groups, list(inherit_ids(homes - NEW, labels, set())))
    withheld = links * (1 - trust / (1 + np.outer(published, published)))
    links += np.diag(withheld.sum(axis=1)) - withheld
    merges = agglomerate(links, products, share)
    for merge in takewhile(lambda merge: merge.linkage > tuning.SAME_INTENT, merges):
        groups[groups == merge.joining] = merge.staying
    return _renumbered(groups[labels])


def _frequent(utterances: Utterances) -> Bools:
    """Whether an utterance alone has an even share of the traffic among the most intents."""
    repeats = utterances.sentences.weights
    return repeats >= max(PUBLIC_UTTERANCES, utterances.traffic.sum() / tuning.MOST_INTENTS)


def _renumbered(labels: Records) -> Int32s:
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)
