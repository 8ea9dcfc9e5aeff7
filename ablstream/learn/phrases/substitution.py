"""Pairs of words that stand where single values do, as "new delhi" does where "rome" does.

This is Harris's test of a constituent. It is asked only of words with too few uses to collocate.
"""

import numpy as np

from ablstream.arrays import Bools, Float64s, Records, tally
from ablstream.grammar.classes.class_bigrams import EDGE, SELDOM
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import sum_rows
from ablstream.text.word_shapes import WORD_CLASSES


def substitutable(words: WordClasses, first: Records, second: Records, counts: Float64s) -> Bools:
    """Whether one word is bound to the other, and the pair has the neighbours of a word class."""
    uses = words.uses[np.array([first, second])]
    found = (uses.max(axis=0) <= SELDOM) & (counts > tuning.BOUND * uses.min(axis=0))
    found &= ~words.rare[first] & ~words.rare[second]
    before, after = (  # [unit, word class]
        sum_rows(side, words.class_of, WORD_CLASSES).T.tocsr()
        for side in (words.pairs, words.pairs.T)
    )
    follows = sum_rows(after, words.class_of, WORD_CLASSES).toarray()
    # Any short utterance stands where "yes" and "stop" do, which proves nothing.
    alone = np.minimum(follows[EDGE], follows[:, EDGE]) > words.class_uses / 2
    values = (tally(words.class_of, None, WORD_CLASSES) > 1) & ~alone
    left = _roots(before[first[found]].toarray()) @ _roots(follows.T[values]).T
    right = _roots(after[second[found]].toarray()) @ _roots(follows[values]).T
    found[found] = np.minimum(left, right).max(axis=1, initial=0) > tuning.SAME_COMPANY
    return found


def _roots(counts: Records) -> Records:
    """The product of two such rows is their Bhattacharyya coefficient: 1 if they are the same."""
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1), dtype=np.float32)
