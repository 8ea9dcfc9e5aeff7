"""The part of the sample that learning reads."""

import numpy as np

from ablstream.arrays import Float64s
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence
from ablstream.trees.priority_sampling import draw_sample


def draw_traffic(evidence: Evidence, most_words: int) -> tuple[Sentences, Float64s]:
    """Distinct sentences, and the utterances that each of them stands for.

    Any first part is a fair sample. Neither the stream's order nor its rare words change them.
    """
    weights = np.maximum(evidence.sample.weights, evidence.sample_threshold)
    lengths = evidence.sample.lengths
    chosen, threshold = draw_sample(weights, evidence.blind_hashes, lengths, most_words)
    return evidence.sample.take(chosen), np.maximum(weights[chosen], threshold)
