"""Multinomial naive Bayes over TF-IDF vectors, with Jelinek-Mercer smoothing."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int64s, Records, tally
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
        cells = rows.indices * np.int64(size) + labels.repeat(np.diff(rows.indptr))
        # With many names nearly all cells are empty, so there is one table, and it is used in turn.
        table = np.zeros(rows.shape[1] * size, np.float32)
        np.add.at(table, cells, np.ones_like(rows.data))
        filled = np.flatnonzero(table > 0)
        features, names = np.divmod(filled, size)
        self._telling = _divergences(features, names, table[filled], size)

        self._rows = rows = self._weighed(rows)
        table[filled] = 0
        np.add.at(table, cells, rows.data)
        counts, self._others = table[filled], table[cells] - rows.data
        self._totals = tally(names, counts, size).astype(np.float32)
        self._shares = tally(features, counts / max(counts.sum(), 1e-9), 0).astype(np.float32)
        self._prior = np.float32(self._totals.sum() / len(labels) + 1e-9)
        self._logs = table.reshape(-1, size)
        self._logs[:] = self._log_ratios(np.zeros_like(self._totals), self._totals)
        table[filled] = self._log_ratios(counts / self._shares[features], self._totals[names])

    def fit_of(self, rows: csr_array) -> Float32s:
        """[row, name]: the mean log ratio of a feature's chance in the name to that in any."""
        return self._fit(self._weighed(rows[:, self._used]))

    def left_out(self) -> Float32s:
        """The same for its own rows, each as if it had not been counted."""
        rows, labels, each = self._rows, self._labels, np.arange(len(self._labels))
        fits, owners, sums = self._fit(rows), each.repeat(np.diff(rows.indptr)), rows.sum(axis=1)
        totals = (self._totals[labels] - sums).clip(0)[owners]
        logs = self._log_ratios(self._others.clip(0) / self._shares[rows.indices], totals)
        fits[each, labels] = tally(owners, rows.data * logs, len(each)) / sums.clip(1e-9)
        return fits

    def _fit(self, rows: csr_array) -> Float32s:
        fits = rows @ self._logs
        fits /= rows.sum(axis=1).clip(1e-9)[:, None]
        return fits

    def _weighed(self, rows: csr_array) -> csr_array:
        cells = rows.data * self._telling[rows.indices], rows.indices, rows.indptr
        return unit_length(csr_array(cells, rows.shape))

    def _log_ratios(self, scaled: Records, totals: Float32s) -> Float32s:
        """Of counts that are `scaled` by their features' shares of the whole sample."""
        own = (scaled + self._prior) / (totals + self._prior)
        return np.log(tuning.BACKGROUND + (1 - tuning.BACKGROUND) * own)


def _divergences(features: Int64s, names: Int64s, counts: Float32s, size: int) -> Float32s:
    """[feature]: of its names' smoothed shares from the usual ones, given the cells with counts."""
    usual = ((tally(names, counts, size) + 1e-6) / max(counts.sum(), 1))[names]
    totals = tally(features, counts, 0) + 2
    shares = (counts + 2 * usual) / totals[features]
    of_empty = (1 - tally(features, usual, 0)) * 2 / totals * np.log(2 / totals)
    of_filled = tally(features, shares * np.log(shares / usual), 0)
    return (of_filled + of_empty).clip(1e-4).astype(np.float32)
