"""What asking about each utterance would teach the tagger."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Float64s, Int64s


class SlotQuestions:
    """An utterance is worth the doubt, over the whole sample, of the contexts that it shows.

    A context is a word, a word with its neighbour's class, or a class within an intent. It is
    worth less each time that it is asked about, so one batch does not ask the same thing twice.
    """

    def __init__(
        self, starts: Int64s, contexts: list[Int64s], doubts: Float32s, answered: Bools
    ) -> None:
        """`starts` may cover only the sample's first part. The rest is worth nothing."""
        columns, width = [], 0
        for kind in contexts:
            seen, numbers = np.unique(kind, return_inverse=True)
            columns.append(numbers + width)
            width += len(seen)
        shown = np.stack(columns, axis=1).ravel()
        offsets = np.pad(starts, (0, len(answered) + 1 - len(starts)), "edge") * len(contexts)
        self._shown = csr_array(
            (np.repeat(doubts, len(contexts)), shown, offsets), (len(answered), width)
        )
        self._stakes = self._shown.sum(axis=0)
        self._shown.sum_duplicates()
        self._shown.data.clip(max=1, out=self._shown.data)
        self._asked = np.bincount(self._shown[answered].indices, minlength=width)
        # One of over twice the usual length takes a person longer, and is not worth more for that.
        self._effort = (np.diff(offsets) / (2 * np.diff(starts).mean() * len(contexts))).clip(1)

    def worth(self) -> Float64s:
        """For each utterance of the sample, from 0 to 1."""
        gains = self._shown @ (self._stakes / (1 + self._asked) ** 2) / self._effort
        return gains / max(gains.max(initial=0), 1e-9)

    def ask(self, utterance: int) -> None:
        first, stop = self._shown.indptr[utterance : utterance + 2]
        self._asked[self._shown.indices[first:stop]] += 1
