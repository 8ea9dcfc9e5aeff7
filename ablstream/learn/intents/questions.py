"""Choose the utterances most worth labelling."""

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s
from ablstream.learn.intents.discovery import Clusters

_CANDIDATES = 2000


def choose_questions(clusters: Clusters, answered: Bools, worth: Float64s, count: int) -> list[int]:
    """Greedily, each the one that brings most utterances closer to an answer."""
    points = clusters.points[: 3 * _CANDIDATES]
    candidates = np.flatnonzero(~answered)[: max(_CANDIDATES, count)]
    likeness: Float32s = (clusters.points[candidates] @ points.T).clip(0) ** 2
    covered = (clusters.points[answered] @ points.T).max(axis=0, initial=0) ** 2
    gains = np.maximum(likeness - covered, 0).sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < min(count, len(candidates)):
        best = gains.argmax()
        gain = np.maximum(likeness[best] - covered, 0).sum()
        if gain >= gains[best]:
            chosen.append(int(candidates[best]))
            covered, gain = np.maximum(covered, likeness[best]), -1
        gains[best] = gain
    return chosen
