"""Sums by group, which most steps of clustering come down to."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float64s, Records, tally


def entropies(groups: Records, counts: Records, size: int) -> Float64s:
    """Of each group's counts, in nats."""
    return tally(groups, information(counts / tally(groups, counts, size).clip(1e-9)[groups]), size)


def information(shares: Records) -> Float64s:
    return -shares * np.log(shares.clip(1e-12))


def root_shares(counts: Records) -> Records:
    """The product of two such rows is their overlap (Bhattacharyya's): 1 if they are the same."""
    return np.sqrt(counts / counts.sum(axis=-1, keepdims=True).clip(1), dtype=np.float32)


def count_pairs(
    first: Records, second: Records, shape: tuple[int, int], counts: Records | None = None
) -> csr_array:
    counts = np.ones(len(first), np.int64) if counts is None else counts.astype(np.int64)
    return csr_array((counts, (first, second)), shape)


def sum_rows(table: csr_array, groups: Records, size: int) -> csr_array:
    """Rows whose group is negative are left out."""
    rows = np.flatnonzero(groups >= 0)
    return count_pairs(groups[rows], rows, (size, len(groups))) @ table


def unit_rows(table: csr_array) -> csr_array:
    """Each row scaled to length 1, so that products of rows are cosines."""
    lengths = np.sqrt(table.power(2).sum(axis=1)).clip(1e-9)
    scaled = table.data / np.repeat(lengths, np.diff(table.indptr))
    return csr_array((scaled.astype(np.float32), table.indices, table.indptr), table.shape)
