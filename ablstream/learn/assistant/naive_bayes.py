"""Multinomial naive Bayes over TF-IDF vectors, with Jelinek-Mercer smoothing."""

from math import prod

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Records, tally
from ablstream.learn.assistant import tuning
from ablstream.learn.counts import unit_length
from ablstream.learn.intents.kmeans import indicator


class NaiveBayes:
    """Of features weighed by what they tell of the labels, so that chatter counts for little.

    Names are smoothed towards the whole sample, or the largest would take all of a small one.
    """

    def __init__(self, rows: csr_array, labels: Records, size: int) -> None:
        self.members, self._labels = indicator(labels, size), labels
        self._used = np.flatnonzero(np.bincount(rows.indices))
        rows = rows[:, self._used]
        cells, shape = rows.indices * np.int64(size), (rows.shape[1], size)
        cells += labels.repeat(np.diff(rows.indptr))
        counts = tally(cells, None, prod(shape)).astype(np.float32).reshape(shape)
        usual = (counts.sum(axis=0) + 1e-6) / max(counts.sum(), 1)
        shares = (counts + 2 * usual) / (counts.sum(axis=1, keepdims=True) + 2)
        self._telling = (shares * np.log(shares / usual)).sum(axis=1).clip(1e-4)

        self._rows = rows = self._weighed(rows)
        self._counts = tally(cells, rows.data, counts.size).astype(np.float32).reshape(shape)
        self._totals = self._counts.sum(axis=0)
        self._shares = self._counts.sum(axis=1) / max(self._totals.sum(), 1e-9)
        self._prior = np.float32(self._totals.sum() / len(labels) + 1e-9)
        self._logs = self._log_ratios(self._counts, self._totals, self._shares[:, None])

    def fit_of(self, rows: csr_array) -> Float32s:
        """[row, name]: the mean log ratio of a feature's chance in the name to that in any."""
        return self._fit(self._weighed(rows[:, self._used]))

    def left_out(self) -> Float32s:
        """The same for its own rows, each as if it had not been counted."""
        rows, labels, each = self._rows, self._labels, np.arange(len(self._labels))
        fits, owners, sums = self._fit(rows), each.repeat(np.diff(rows.indptr)), rows.sum(axis=1)
        counts = self._counts[rows.indices, labels[owners]] - rows.data
        totals = (self._totals[labels] - sums).clip(0)[owners]
        logs = self._log_ratios(counts.clip(0), totals, self._shares[rows.indices])
        fits[each, labels] = tally(owners, rows.data * logs, len(each)) / sums.clip(1e-9)
        return fits

    def _fit(self, rows: csr_array) -> Float32s:
        return rows @ self._logs / rows.sum(axis=1).clip(1e-9)[:, None]

    def _weighed(self, rows: csr_array) -> csr_array:
        cells = rows.data * self._telling[rows.indices], rows.indices, rows.indptr
        return unit_length(csr_array(cells, rows.shape))

    def _log_ratios(self, counts: Float32s, totals: Float32s, shares: Float32s) -> Float32s:
        own = (counts / shares + self._prior) / (totals + self._prior)
        return np.log(tuning.BACKGROUND + (1 - tuning.BACKGROUND) * own)
