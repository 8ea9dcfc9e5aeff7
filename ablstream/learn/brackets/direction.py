"""Which way a stream's language branches, told from the words that start and end its sentences."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float64s, Int64s
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.evidence import Evidence


def should_mirror(evidence: Evidence, was_mirrored: bool | None = None) -> bool:
    """Languages that put heads last end their sentences with fewer words than they start with.

    A decision stands until the difference is clear of its sampling error the other way.
    """
    words = np.arange(len(evidence.words))
    starts, ends = at_edge(evidence.left, words), at_edge(evidence.right, words)
    margin = 0 if was_mirrored is None else 0.02 + 4 / np.sqrt(starts.sum() + 1)
    return bool(_entropy(starts) - _entropy(ends) > (-margin if was_mirrored else margin))


def at_edge(side: csr_array, rows: Int64s) -> Float64s:
    """For these rows of `Evidence.left` or `.right`, the utterances that they start or end."""
    if not len(rows):
        return np.zeros(0)
    return side[rows, np.full(len(rows), BOUNDARY)].astype(float)


def _entropy(counts: Float64s) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())
