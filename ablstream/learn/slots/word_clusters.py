"""Words grouped by their neighbours, at two grains, so that an answer speaks for like words."""

from warnings import catch_warnings

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, hstack
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ablstream.arrays import Float32s, Int32s

GRAINS = (64, 256)
_DIMENSIONS = 32
_ROUNDS = 5


def cluster_words(text: Int32s, size: int) -> Int32s:
    """[word, grain], for words numbered below `size`, each of which is in `text`."""
    pairs = coo_array((np.ones(len(text), np.float32), (text, np.roll(text, -1))), (size, size))
    contexts = hstack([_association(pairs), _association(pairs.T)], format="csr")
    weights = np.log1p(np.bincount(text, minlength=size)).astype(np.float32)
    _, strengths, axes = randomized_svd(
        diags_array(weights) @ contexts, min(_DIMENSIONS, size), n_iter=2, random_state=0
    )
    points = normalize(contexts @ axes.T / np.sqrt(strengths + 1e-6))
    return np.stack([_k_means(points, weights, min(count, size)) for count in GRAINS], axis=1)


def _association(pairs: coo_array) -> csr_array:
    """Rows of smoothed pointwise mutual information (Levy, Goldberg and Dagan 2015)."""
    counts = pairs.tocsr().tocoo()
    own, other = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    counts.data = np.log1p(counts.data * other.sum() / (own[counts.row] * other[counts.col]))
    return normalize(counts.tocsr())


def _k_means(points: Float32s, weights: Float32s, count: int) -> Int32s:
    start = np.random.default_rng(0).choice(len(points), count, False, weights / weights.sum())
    means = KMeans(count, init=points[start], n_init=1, max_iter=_ROUNDS)
    with catch_warnings(action="ignore", category=ConvergenceWarning):  # words may be alike
        return means.fit(points, sample_weight=weights).labels_.astype(np.int32)
