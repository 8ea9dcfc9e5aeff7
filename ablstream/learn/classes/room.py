"""Begin from the last snapshot's classes, and still leave room for a new topic."""

import numpy as np

from ablstream.arrays import Float64s, Int32s, Records, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.exchange import UNPLACED


def make_room(classes: Records, worth: Float64s, uses: Float64s, most: int) -> Int32s:
    """Dissolve the classes of least worth, as far as the uses are by items that are UNPLACED."""
    placed = classes != UNPLACED
    class_worth = tally(classes[placed], worth[placed], 1)
    class_worth[EDGE] = np.inf
    taken = np.union1d(classes[placed], [EDGE])
    excess = len(taken) + int(most * tuning.ROOM * new_share(classes, uses)) - most
    weakest = taken[np.argsort(class_worth[taken], kind="stable")[: max(excess, 0)]]
    dissolved = np.isin(classes, weakest[np.isfinite(class_worth[weakest])])
    return np.where(dissolved, UNPLACED, classes).astype(np.int32)


def new_share(classes: Records, uses: Float64s) -> float:
    return float(uses[classes == UNPLACED].sum() / max(uses.sum(), 1))
