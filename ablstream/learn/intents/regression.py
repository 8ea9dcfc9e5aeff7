"""Fit the classifier's weights by stochastic gradient descent.

A library's solver would fit every pair of feature and intent. Only a few pairs are public, and a
thousand intents leave no time for the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, Records, fast_kernel
from ablstream.grammar.classifier import softmax
from ablstream.grammar.intent_features import COLUMNS
from ablstream.learn.intents import tuning
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.utterances import Utterances

_LEAST_STEPS = 3000  # so that a small stream's confidence is not just a short fit's
_MOST_STEPS = 80_000
_DRAWS = 1 << 16  # of which words to drop, used in a cycle


class Weights(NamedTuple):
    """Feature f has the entries `offsets[f] : offsets[f + 1]`."""

    offsets: Int64s
    intents: Int32s
    weights: Float32s


def public_counts(utterances: Utterances, rows: csr_array, labels: Int32s, size: int) -> csr_array:
    """[feature, intent]: the utterances that have both, where they are enough to publish that."""
    # Transposing sorts the entries by feature and intent, in linear time.
    order = np.argsort(labels, kind="stable").astype(np.int32)
    columns = rows[order].tocsc()
    owners = order.take(columns.indices)
    intents = labels.take(owners)
    opens = np.diff(intents, prepend=0, append=0) != 0
    opens[columns.indptr] = True
    bounds = np.flatnonzero(opens)
    counts = np.diff(bounds)
    taught = owners >= len(utterances)  # the rows after the sample's
    cell_of = np.arange(len(counts)).repeat(counts)
    kept = utterances.vouch(owners[~taught], cell_of[~taught], len(counts))
    kept[cell_of[taught]] = True
    firsts = bounds[:-1][kept]
    offsets = np.searchsorted(firsts, columns.indptr)
    cells = counts[kept].astype(np.float32), intents[firsts], offsets
    return csr_array(cells, shape=(rows.shape[1], size))


def fit_weights(
    vectors: Vectors, labels: Int32s, counts: csr_array, lessons: Int64s, seed: int
) -> Weights:
    """`lessons` are the sentences of one epoch. A weight exists only where there is a count."""
    sizes, features = np.diff(counts.indptr), counts.tocoo().row
    shares = counts.data / (np.bincount(labels, minlength=counts.shape[1]) + 10)[counts.indices]
    rank = np.empty(counts.nnz, np.int64)
    rank[np.lexsort((-shares, features))] = np.arange(counts.nnz) - counts.indptr[features]
    intents = counts.indices[rank < tuning.INTENTS_A_FEATURE].astype(np.int32)
    offsets = np.cumsum(np.append(0, sizes.clip(0, tuning.INTENTS_A_FEATURE)), dtype=np.int64)

    steps = np.clip(tuning.EPOCHS * len(lessons), _LEAST_STEPS, max(_MOST_STEPS, len(lessons)))
    random = np.random.default_rng(seed)
    order = np.resize(random.permutation(lessons), steps)
    dropped = random.random(_DRAWS) < tuning.DROPOUT
    weights = np.zeros(len(intents), np.float32)
    _descend(
        vectors.found.ravel(), vectors.starts, labels, order, tuning.LEARNING_RATE, vectors.scales,
        offsets, intents.view(np.uint32), weights, np.empty(counts.shape[1], np.float32),
        dropped, np.empty(COLUMNS * np.diff(vectors.starts).max(), np.int32),
    )  # fmt: skip
    return Weights(offsets, intents, weights)


@fast_kernel
def _descend(
    found: Int32s,
    starts: Int64s,
    labels: Int32s,
    order: Int64s,
    rate: float,
    scales: Float32s,
    offsets: Int64s,
    intents: Records,
    weights: Float32s,
    errors: Float32s,
    dropped: Bools,
    shown: Int32s,
) -> None:
    """Words are dropped at random, so that each of an utterance's must speak for itself."""
    draw = 0
    for step in range(len(order)):
        sentence = order[step]
        size = 0
        for position in range(starts[sentence], starts[sentence + 1]):
            draw = (draw + 1) % _DRAWS
            for column in range(0 if dropped[draw] else COLUMNS):
                shown[size] = found[COLUMNS * position + column]
                size += 1
        own = shown[:size]
        shrink = softmax(own, scales, offsets, intents, weights, errors)
        errors[labels[sentence]] -= 1
        pace = np.float32(rate * (1 - step / len(order)) * shrink)
        for feature in own:
            change = pace * scales[feature]
            for entry in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
                weights[entry] -= change * errors[intents[entry]]
