"""Words grouped by their neighbours, at two grains, so that an answer speaks for like words."""

import numpy as np
from scipy.sparse import csr_array, hstack

from ablstream.arrays import Float32s, Int32s
from ablstream.learn import counts
from ablstream.learn.intents.kmeans import NEW, kmeans, unit_rows

_GRAINS = (64, 256)
_DIMENSIONS = 40
_POWER_STEPS = 3


def cluster_words(text: Int32s, size: int) -> Int32s:
    """[word, grain], for words numbered below `size`, each of which is in `text`."""
    pairs = csr_array((np.ones(len(text), np.float32), (text, np.roll(text, -1))), (size, size))
    contexts = hstack([_association(pairs), _association(pairs.T.tocsr())], format="csr")
    uses, random = np.bincount(text, minlength=size), np.random.default_rng(0)
    order = np.argsort(-uses, kind="stable")  # clusters are seeded among the first
    points = _embed(contexts, np.log1p(uses, dtype=np.float32)[:, None] ** 2, random)[order]
    clusters = np.empty((size, len(_GRAINS)), np.int32)
    for grain, count in enumerate(_GRAINS):
        clusters[order, grain] = kmeans(points, np.full(size, NEW, np.int32), count, random)
    return clusters


def _association(pairs: csr_array) -> csr_array:
    """Rows of smoothed pointwise mutual information."""
    cells = pairs.tocoo()
    own, other = cells.sum(axis=1), cells.sum(axis=0) ** 0.75
    cells.data = np.log1p(cells.data * other.sum() / (own[cells.row] * other[cells.col]))
    return counts.unit_rows(cells.tocsr())


def _embed(contexts: csr_array, weights: Float32s, random: np.random.Generator) -> Float32s:
    """Rows projected on the main axes of the weighted rows, which power iteration finds."""
    axes = random.standard_normal((contexts.shape[1], _DIMENSIONS), np.float32)
    for _ in range(_POWER_STEPS):
        axes = np.linalg.qr(contexts.T @ (weights * (contexts @ axes)))[0]
    points = contexts @ axes
    return unit_rows(points / np.linalg.norm(points, axis=0).clip(1e-9) ** 0.5)
