"""Spherical k-means that starts from the published intents."""

from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int32s, Records
from ablstream.learn.intents import tuning
from ablstream.learn.threads import side_by_side

NEW = -1


def indicator(labels: Records, size: int) -> csr_array:
    """[item, label]."""
    cells = (np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1, dtype=np.int32))
    return csr_array(cells, shape=(len(labels), size))


def unit_rows(points: Float32s) -> Float32s:
    return points / np.sqrt(np.einsum("ij,ij->i", points, points)).clip(1e-9)[:, None]


def kmeans(points: Float32s, before: Int32s, more: int, random: np.random.Generator) -> Int32s:
    """Labels that continue those in `before`, and up to `more` seeded among the NEW points."""
    old = np.flatnonzero(before != NEW)
    centres = unit_rows(indicator(before[old], before.max() + 1).T @ points[old])
    fresh = np.flatnonzero(before == NEW)[: tuning.POINTS_A_CENTRE * more]
    centres = np.concatenate([centres, _seeds(points[fresh], centres, more, random)])
    return _lloyd(points, centres, before)


def refit(points: Float32s, labels: Int32s) -> Int32s:
    """Start from these labels, which cost nothing to leave."""
    centres = unit_rows(indicator(labels, labels.max() + 1).T @ points)
    return _lloyd(points, centres, np.full_like(labels, NEW))


def _lloyd(points: Float32s, centres: Float32s, before: Int32s) -> Int32s:
    # Centres need only a fair part of a large sample, and any first part is one.
    part = slice(tuning.POINTS_A_CENTRE * tuning.MOST_INTENTS)
    for _ in range(tuning.PASSES):
        members = indicator(_nearest(points[part], centres, before[part]), len(centres))
        sums = members.T @ points[part]
        centres = np.where(sums.any(axis=1, keepdims=True), unit_rows(sums), centres)
    return _nearest(points, centres, before)


def _seeds(
    points: Float32s, centres: Float32s, count: int, random: np.random.Generator
) -> Float32s:
    """As k-means++ draws them, but several at a time: likelier the farther from every centre."""
    gaps = 1 - (points @ centres.T).max(axis=1, initial=-1)
    seeds = np.zeros(0, np.int64)
    while len(seeds) < count and len(far := np.flatnonzero(gaps > 1e-4)):
        size = min(isqrt(len(seeds)) + 1, count - len(seeds), len(far))
        drawn = far[np.argsort(random.exponential(size=len(far)) / gaps[far] ** 2)[:size]]
        gaps = np.minimum(gaps, 1 - (points[drawn] @ points.T).max(axis=0))
        seeds = np.append(seeds, drawn)
    return points[seeds]


def _nearest(points: Float32s, centres: Float32s, before: Int32s) -> Int32s:
    def assign(start: int) -> None:
        part = slice(start, start + tuning.AT_ONCE)
        cosines, homes = points[part] @ centres.T, before[part]
        cosines[np.arange(len(homes)), homes] += tuning.SWITCHING_COST * (homes != NEW)
        labels[part] = cosines.argmax(axis=1)

    labels = np.empty(len(points), np.int32)
    side_by_side(assign, range(0, len(points), tuning.AT_ONCE))
    return labels
