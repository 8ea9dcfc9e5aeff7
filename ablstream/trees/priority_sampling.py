"""Priority sampling (Duffield, Lund and Thorup, 2007), with hashes in place of random numbers.

A sentence's chance grows with its weight and the heaviest are certain. The same sentences are
drawn whatever their order, on any machine, so the sample changes little between snapshots.
"""

import numpy as np

from ablstream.arrays import Float64s, Hashes, Int64s
from ablstream.text.sentences import Sentences

SAMPLE_WORDS = 2_000_000


def priorities(weights: Int64s, hashes: Hashes) -> Float64s:
    return weights / (((hashes >> np.uint64(11)) + 1) / 2.0**53)


def draw_sample(
    sentences: Sentences, hashes: Hashes, most_words: int = SAMPLE_WORDS
) -> tuple[Sentences, Hashes, float]:
    """The sample by falling priority, its hashes, and the highest priority left out, or 0."""
    priority = priorities(sentences.weights, hashes)
    order = np.argsort(-priority)
    size = np.searchsorted(np.cumsum(sentences.lengths[order]), most_words, side="right")
    threshold = float(priority[order[size]]) if size < len(order) else 0.0
    return sentences.take(order[:size]), hashes[order[:size]], threshold
