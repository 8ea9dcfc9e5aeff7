"""Which way a stream's language branches, told from the words that start and end its sentences."""

import numpy as np

from ablstream.learn.counts import at_edge, entropy
from ablstream.trees.evidence import Evidence


def should_mirror(evidence: Evidence, was_mirrored: bool | None = None) -> bool:
    """Languages that put heads last end their sentences with fewer words than they start with.

    A decision stands until the difference is clear of its sampling error the other way.
    """
    words = np.arange(len(evidence.words))
    starts, ends = at_edge(evidence.left, words), at_edge(evidence.right, words)
    margin = 0 if was_mirrored is None else 4 / np.sqrt(starts.sum() + 1)
    return bool(entropy(starts) - entropy(ends) > (-margin if was_mirrored else margin))
