"""Sums by group, which most steps of clustering come down to."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from ablstream.arrays import Float64s, Records, tally


def entropies(groups: Records, counts: Records, size: int) -> Float64s:
    """Of each group's counts, in nats."""
    return tally(groups, information(counts / tally(groups, counts, size).clip(1e-9)[groups]), size)


def information(shares: Records) -> Float64s:
    return -shares * np.log(shares.clip(1e-12))


def root_shares(counts: Records) -> Records:
    """The product of two such rows is their Bhattacharyya coefficient: 1 if they are the same."""
    return np.sqrt(counts / counts.sum(axis=-1, keepdims=True).clip(1), dtype=np.float32)


def count_pairs(first: Records, second: Records, counts: Records, size: int) -> csr_array:
    return coo_array((counts.astype(np.int64), (first, second)), shape=(size, size)).tocsr()


def merge_pairs(pairs: csr_array, groups: Records, size: int) -> csr_array:
    """Add up the rows, and the columns, of each group."""
    entries = pairs.tocoo()
    return count_pairs(groups[entries.row], groups[entries.col], entries.data, size)
