"""What classes say about pairs of words that are not public: a class bigram model."""

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.sequences.tuning import CROWD, LEAST_GAIN, MOST_NGRAMS, PAIRED_WORDS
from ablstream.text.privacy import PUBLIC_UTTERANCES


def favoured_pairs(
    classes: Int32s, pairs: Int64s, public: Bools, unigrams: Float64s, spare: Float64s
) -> tuple[Int64s, Int64s, Float64s]:
    """The pairs of words that classes favour most, with the second word's chance after the first.

    `pairs` has a row for each different pair of words in the stream. `spare` is the uses of each
    word that its public followers leave.
    """
    common = np.sort(np.argsort(-unigrams, kind="stable")[:PAIRED_WORDS])
    found = []
    for number, lifts in enumerate(_class_lifts(classes, pairs, public, unigrams)):
        firsts, seconds = common[classes[common] == number], common[lifts[classes[common]] > 1]
        beyond = (lifts[classes[seconds]] - 1) * unigrams[seconds]
        rows, columns = np.nonzero(np.outer(spare[firsts], beyond) > LEAST_GAIN)
        found.append((firsts[rows], seconds[columns], lifts[classes[seconds[columns]]]))
    firsts, seconds, lift = map(np.concatenate, zip(*found, strict=True))
    gains = spare[firsts] * unigrams[seconds] * (lift * np.log(lift) - lift + 1)
    best = gains > np.sort(np.append(gains, -1))[-MOST_NGRAMS - 1 :][0]
    return firsts[best], seconds[best], lift[best] * unigrams[seconds[best]]


def _class_lifts(classes: Int32s, pairs: Int64s, public: Bools, unigrams: Float64s) -> Float64s:
    """[class, next class]: how many times likelier the second is there than anywhere."""
    sizes = np.bincount(classes)
    cells = classes[pairs[:, 0]] * len(sizes) + classes[pairs[:, 1]]
    shown, private = (
        tally(cells[chosen], None, len(sizes) ** 2).reshape(len(sizes), -1)
        for chosen in (public, ~public)
    )
    # Private pairs count only where they are several, and where at least as many other pairs of
    # those classes were never said. So no count tells that a given pair was.
    hidden = (private >= PUBLIC_UTTERANCES) & (2 * private <= np.outer(sizes, sizes) - shown)
    totals = (shown + private).sum(axis=1, keepdims=True).clip(1)
    own = (shown + private * hidden - 1).clip(0) / totals
    # A rare sentence may have put a word in its class, so a favoured pair needs others to hide in.
    own[np.outer(sizes, sizes) - shown < CROWD] = 0
    chances = tally(classes, unigrams, len(sizes)).clip(1e-12)
    return own / chances + 1 - own.sum(axis=1, keepdims=True)
