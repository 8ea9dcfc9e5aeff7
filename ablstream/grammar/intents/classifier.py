"""The discovered intents' classifier: multinomial logistic regression over TF-IDF features."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, fast_kernel
from ablstream.grammar.intents.features import COLUMNS, NO_FEATURE, Features
from ablstream.grammar.intents.linear import Linear, Table, add_up, softmax
from ablstream.grammar.understanding import NO_INTENT
from ablstream.stored_arrays import INLINE, Array, Stored, require


@dataclass(frozen=True, eq=False)
class Classifier(Stored):
    features: Annotated[Features, INLINE]
    linear: Annotated[Linear, INLINE]  # with an output for each cluster
    ids: Annotated[Int64s, Array("cluster", dtype=np.int64)]  # of the intent that it is shown as

    def decide(self, found: Int32s, starts: Int64s, groups: Int32s) -> tuple[Int32s, Float32s]:
        """Each sentence's cluster, or NO_INTENT if no word is known, and its group's chance.

        `groups` has the first cluster of each one's group.
        """
        chosen, chances = np.empty(len(starts) - 1, np.int32), np.empty(len(starts) - 1, np.float32)
        work = np.empty((2, len(groups)), np.float32)
        bits = work[1].view(np.int32)  # they sort as the sums do, and their maximum vectorises
        _decide(found.ravel(), starts, self.linear.table, groups, work, bits, chosen, chances)
        return chosen, chances

    def check(self) -> None:
        fits = self.linear.fits(len(self.features), len(self.ids))
        require(len(self.ids) and fits, "the classifier is unsound")


@fast_kernel
def _decide(
    found: Int32s,
    starts: Int64s,
    table: Table,
    groups: Int32s,
    work: Float32s,
    bits: Int32s,
    chosen: Int32s,
    confidence: Float32s,
) -> None:
    """The likeliest cluster of the likeliest group. `bits` are those of the groups' sums."""
    chances, sums, grouped = work[0], work[1], False
    for cluster in range(len(groups)):
        grouped |= groups[cluster] != cluster
    for sentence in range(len(chosen)):
        own = found[COLUMNS * starts[sentence] : COLUMNS * starts[sentence + 1]]
        chosen[sentence], confidence[sentence], known = NO_INTENT, 0.0, False
        for place in range(0, len(own), COLUMNS):
            known |= own[place] != NO_FEATURE
        if not known:
            continue
        softmax(chances, add_up(own, table, chances))
        for cluster in range(len(groups)):
            sums[cluster] = 0 if grouped else chances[cluster]
        for cluster in range(len(groups) if grouped else 0):
            sums[groups[cluster]] += chances[cluster]
        top, first = np.int32(0), 0
        for cluster in range(len(sums)):
            top = max(top, bits[cluster])
        while bits[first] < top:
            first += 1
        best = first
        for cluster in range(first + 1, len(groups) if grouped else 0):
            if groups[cluster] == first and chances[cluster] > chances[best]:
                best = cluster
        chosen[sentence], confidence[sentence] = best, min(sums[first], 1.0)
