"""Sums by group, which most steps of clustering come down to."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from ablstream.arrays import Float64s, Int32s, Records


def tally(groups: Records, weights: Records | None, size: int) -> Float64s:
    """Each group's sum of `weights`, or its number of entries."""
    return np.bincount(groups, weights, size).astype(float, copy=False)


def entropies(groups: Records, counts: Records, size: int) -> Float64s:
    """Of each group's counts, in nats."""
    return tally(groups, information(counts / tally(groups, counts, size).clip(1e-9)[groups]), size)


def information(shares: Records) -> Float64s:
    return -shares * np.log(shares.clip(1e-12))


def root_shares(counts: Records) -> Records:
    """The product of two such rows is their Bhattacharyya coefficient: 1 if they are the same."""
    return np.sqrt(counts / counts.sum(axis=-1, keepdims=True).clip(1), dtype=np.float32)


def group_starts(sorted_groups: Records, size: int) -> Int32s:
    """Where each group starts in a sorted array, and where the last one ends."""
    return np.cumsum(np.bincount(sorted_groups + 1, minlength=size + 1), dtype=np.int32)


def count_pairs(first: Records, second: Records, counts: Records, size: int) -> csr_array:
    return coo_array((counts.astype(np.int64), (first, second)), shape=(size, size)).tocsr()


def merge_pairs(pairs: csr_array, groups: Records, size: int) -> csr_array:
    """Add up the rows, and the columns, of each group."""
    entries = pairs.tocoo()
    return count_pairs(groups[entries.row], groups[entries.col], entries.data, size)
