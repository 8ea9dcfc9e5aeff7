"""Keep counts of classes from spelling out a phrase that is too rare to publish.

A step between two classes of one word each names a pair of words. If it was seen once or twice, it
is given the weight of a step never seen.
"""

import numpy as np

from ablstream.arrays import Bools, Int32s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.learn.classes.class_counts import ClassCounts

_DOMINANT = 0.5  # a class in which one member has this share as good as names that member


def telling_steps(usage: ClassCounts, member_classes: Int32s) -> Bools:
    """[class, next class]: the steps that as good as name two phrases in a row."""
    size, utterances = len(usage.open), usage.utterances.clip(1)
    top = np.zeros(size)
    np.maximum.at(top, member_classes, utterances)
    uses = tally(member_classes, utterances, size)
    uses += np.bincount(usage.classes[usage.members < 0], minlength=size)
    telling = (top > 0) & (top >= _DOMINANT * uses)
    telling[EDGE] = False
    return np.outer(telling, telling)
