"""Find intents with no labels, continuing those of the last snapshot.

The model is a Dirichlet mixture of multinomials (Yin and Wang 2014). It starts from too many
clusters, which k-means makes, and their linkage decides how many remain.
"""

from itertools import takewhile
from math import ceil, isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s, Records
from ablstream.grammar.intents.features import WORD
from ablstream.grammar.intents.linkage import agglomerate
from ablstream.learn.classes.mixture import Mixture
from ablstream.learn.exchange import UNPLACED
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, indicator, kmeans
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.neighbours import links_between
from ablstream.learn.intents.space import Space
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import inherit_ids
from ablstream.text.privacy import PUBLIC_UTTERANCES


def join_neighbours(
    utterances: Utterances, space: Space, homes: Int32s, young: Bools
) -> Int32s | None:
    """A few NEW utterances just join their neighbours. None if all must be clustered again.

    That is so if the `young`, which have never been clustered, are many, frequent or a new topic.
    """
    if not (homes == NEW).any():
        return homes
    if young.mean() > tuning.FEW_NEW or _frequent(utterances)[young].any():
        return None
    near = space.neighbours_of(chosen := np.flatnonzero(young))
    apart = (2 * (near @ young) > near.sum(axis=1)) & (np.diff(near.indptr) > PUBLIC_UTTERANCES)
    if 2 * np.count_nonzero(apart) >= tuning.NEIGHBOURS:
        return None
    votes = near.power(2) @ indicator(homes + 1, homes.max() + 2)[:, 1:]
    labels = homes.copy()
    labels[chosen] = np.where(homes[chosen] == NEW, votes.argmax(axis=1), homes[chosen])
    return labels


def cluster(
    utterances: Utterances, space: Space, valued: Bools, homes: Int32s, seed: int
) -> Int32s:
    """`valued` marks slots' values, and `homes` has each utterance's published cluster, or NEW."""
    if not space.points.any():
        return np.zeros_like(homes)
    most = min(tuning.SEEDS_A_ROOT * isqrt(round(utterances.variety)), tuning.MOST_INTENTS)
    more = ceil(most * min(np.mean(homes == NEW) + tuning.FEW_NEW, 1))
    labels = _renumbered(kmeans(space.points, homes, more, np.random.default_rng(seed)))
    rows, wording = space.vectors.matrix, space.vectors.wording(valued).matrix
    everyone = np.arange(len(homes) if space.encoded is None else 0)  # an encoder knows better
    for _ in range(2):
        labels = _merged(wording, space.walk, _fitted(rows, space.walk, labels, everyone), homes)
    # A shared value can hold utterances of quite different wording together.
    labels = _fitted(wording, space.walk, labels, np.arange(len(homes)), inertia=tuning.INERTIA)
    # So far each counted once. What is said often is placed again, and may open its own cluster.
    frequent = _frequent(utterances)
    repeats = np.where(frequent, utterances.sentences.weights.clip(max=tuning.MOST_REPEATS), 1)
    repeated, labels[frequent] = csr_array(wording * repeats[:, None]), UNPLACED
    labels = _fitted(repeated, space.walk, labels, np.flatnonzero(frequent), frequent.sum())
    is_wording = utterances.public_words[utterances.sentences.text] & ~valued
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


def _merged(wording: csr_array, walk: csr_array, labels: Int32s, homes: Int32s) -> Int32s:
    """Links find other wordings of a request, and the cosine one wording with other values."""
    groups, links = np.arange(labels.max() + 1), links_between(walk, labels)
    # Two published intents need twice the links, or those near the threshold would come and go.
    published = np.isin(groups, list(inherit_ids(homes - NEW, labels, set())))
    withheld = links * np.outer(published, published) / 2
    links += np.diag(withheld.sum(axis=1)) - withheld
    sums = indicator(labels, len(groups)).T @ wording
    merges = agglomerate(links, (sums @ sums.T).toarray().astype(float))
    for merge in takewhile(lambda merge: merge.linkage > tuning.SAME_INTENT, merges):
        groups[groups == merge.joining] = merge.staying
    return _renumbered(groups[labels])


def _frequent(utterances: Utterances) -> Bools:
    """Whether an utterance alone has an even share of the traffic among the most intents."""
    repeats = utterances.sentences.weights
    return repeats >= max(PUBLIC_UTTERANCES, utterances.traffic.sum() / tuning.MOST_INTENTS)


def _renumbered(labels: Records) -> Int32s:
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)
