"""Sums by group, which most steps of clustering come down to."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float64s, Int64s, Records
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.evidence import Evidence


def entropy(counts: Records) -> float:
    """In nats."""
    return float(information(counts / max(counts.sum(), 1)).sum())


def information(shares: Records) -> Float64s:
    return -shares * np.log(shares.clip(1e-12))


def count_pairs(
    first: Records, second: Records, shape: tuple[int, int], counts: Records | None = None
) -> csr_array:
    counts = np.ones(len(first), np.int64) if counts is None else counts.astype(np.int64)
    return csr_array((counts, (first, second)), shape)


def unit_pairs(evidence: Evidence, unit_of: Records, units: int) -> csr_array:
    """[unit, next unit]: utterances in the whole stream. `unit_of` groups the words into units."""
    after, starts = evidence.right[: len(unit_of)].tocoo(), np.arange(len(unit_of))
    first = unit_of[np.append(after.row, np.full(len(starts), BOUNDARY))]
    counts = np.append(after.data, at_edge(evidence.left, starts))
    pairs = count_pairs(first, unit_of[np.append(after.col, starts)], (units, units), counts)
    pairs.eliminate_zeros()
    return pairs


def at_edge(side: csr_array, rows: Int64s) -> Float64s:
    """For these rows of `Evidence.left` or `.right`, the utterances that they start or end."""
    return side[rows, np.full(len(rows), BOUNDARY)].astype(float) if len(rows) else np.zeros(0)


def sum_rows(table: csr_array, groups: Records, size: int) -> csr_array:
    """Rows whose group is negative are left out."""
    rows = np.flatnonzero(groups >= 0)
    return count_pairs(groups[rows], rows, (size, len(groups))) @ table


def unit_length(table: csr_array) -> csr_array:
    """Each row scaled to length 1, so that products of rows are cosines."""
    lengths = np.sqrt(table.power(2).sum(axis=1)).clip(1e-9)
    scaled = (table.data / lengths.repeat(np.diff(table.indptr))).astype(np.float32, copy=False)
    return csr_array((scaled, table.indices, table.indptr), table.shape)
