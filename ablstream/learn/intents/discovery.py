"""Find intents with no labels, continuing those of the last snapshot.

The model is a Dirichlet mixture of multinomials (Yin and Wang 2014). It starts from too many
clusters, which k-means makes, and their linkage decides how many remain.
"""

from itertools import takewhile
from math import ceil, isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, ranges
from ablstream.grammar.intents.features import WORD
from ablstream.grammar.intents.linkage import agglomerate
from ablstream.learn.classes.mixture import Mixture
from ablstream.learn.exchange import UNPLACED
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, indicator, kmeans
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.neighbours import links_between, stochastic
from ablstream.learn.intents.space import Space
from ablstream.learn.memo import TOLERANCE
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import inherit_ids
from ablstream.text.privacy import PUBLIC_UTTERANCES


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
    if not space.points.any():
        return np.zeros(len(chosen), np.int32)
    most = min(tuning.SEEDS_A_ROOT * isqrt(round(utterances.variety)), tuning.MOST_INTENTS)
    more = ceil(most * min(np.mean(homes == NEW) + TOLERANCE, 1))
    homes, share = homes[chosen], len(chosen) / len(homes)
    labels = _renumbered(kmeans(space.points, homes, more, np.random.default_rng(space.seed)))
    sentences = utterances.sentences
    places = ranges(sentences.starts[chosen], sentences.lengths[chosen] + 1)
    rows, wording = space.vectors.matrix, space.vectors.wording(valued[places]).matrix
    everyone = np.arange(len(chosen) if space.encoded is None else 0)  # an encoder knows better
    for _ in range(2):
        labels = _fitted(rows, space.walk, labels, everyone)
        labels = _merged(wording, space.walk, labels, homes, share)
    # A shared value can hold utterances of quite different wording together.
    labels = _fitted(wording, space.walk, labels, np.arange(len(chosen)), inertia=tuning.INERTIA)
    # So far each counted once. What is said often is placed again, and may open its own cluster.
    frequent = _frequent(utterances)[chosen]
    repeats = np.where(frequent, sentences.weights[chosen].clip(max=tuning.MOST_REPEATS), 1)
    repeated, labels[frequent] = csr_array(wording * repeats[:, None]), UNPLACED
    labels = _fitted(repeated, space.walk, labels, np.flatnonzero(frequent), frequent.sum())
    if share < 1:  # a new topic's values may have no class yet, and would be taken for rivals
        return labels
    is_wording = utterances.public_words[sentences.text] & ~valued
    words = np.where(is_wording, space.vectors.found[:, WORD], -1)
    return split_rivals(words, space.vectors.starts, labels)


def _fitted(
    rows: csr_array,
    walk: csr_array,
    labels: Int32s,
    moving: Int64s,
    room: int = 0,
    inertia: float = 0,
) -> Int32s:
    """The mixture's labels, under Jeffreys' prior. There is `room` for so many new clusters.

    A row leaves its cluster only to gain more than `inertia`, in nats.
    """
    if not len(moving):
        return labels
    spread, size = np.bincount(rows.indices, minlength=rows.shape[1]), labels.max() + 1 + room
    commonest = np.sort(np.argsort(-spread, kind="stable")[: tuning.MOST_CELLS // size])
    counts = (rows[:, commonest] * tuning.COUNTS).rint().astype(np.int32)
    counts.eliminate_zeros()
    mixture = Mixture([counts], len(commonest) / 2, herding=0.0, even=True, links=walk)
    costs, closed = np.full(len(labels), float(inertia)), np.zeros(size, bool)
    return _renumbered(mixture.assign(labels, moving, costs, closed, tuning.PASSES))


def _merged(
    wording: csr_array, walk: csr_array, labels: Int32s, homes: Int32s, share: float
) -> Int32s:
    """Links find other wordings of a request, and the cosine one wording with other values.

    The rows are this `share` of the sample.
    """
    groups, links = np.arange(labels.max() + 1), links_between(walk, labels)
    # Two published intents need twice the links, or those near the threshold would come and go.
    published = np.isin(groups, list(inherit_ids(homes - NEW, labels, set())))
    withheld = links * np.outer(published, published) / 2
    links += np.diag(withheld.sum(axis=1)) - withheld
    sums = indicator(labels, len(groups)).T @ wording
    merges = agglomerate(links, (sums @ sums.T).toarray().astype(float), share)
    for merge in takewhile(lambda merge: merge.linkage > tuning.SAME_INTENT, merges):
        groups[groups == merge.joining] = merge.staying
    return _renumbered(groups[labels])


def _frequent(utterances: Utterances) -> Bools:
    """Whether an utterance alone has an even share of the traffic among the most intents."""
    repeats = utterances.sentences.weights
    return repeats >= max(PUBLIC_UTTERANCES, utterances.traffic.sum() / tuning.MOST_INTENTS)


def _renumbered(labels: Records) -> Int32s:
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)
