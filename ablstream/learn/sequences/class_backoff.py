"""What classes say about pairs of words that are not public: a class bigram model."""

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, tally
from ablstream.text.privacy import PUBLIC_UTTERANCES

_WORDS = 3_000  # the commonest, whose pairs are considered
_PAIRS = 50_000  # bounds a snapshot's size
_LEAST_GAIN = 0.03  # in expected uses; a pair that classes favour less is not worth listing


def favoured_pairs(
    partitions: list[Int32s], pairs: Int64s, public: Bools, unigrams: Float64s, spare: Float64s
) -> tuple[Int64s, Int64s, Float64s]:
    """The pairs of words that classes favour most, with the second word's chance after the first.

    Each partition gives every word a class, and their models are averaged. `pairs` has a row for
    each different pair of words in the stream. `spare` is the uses of each word that its public
    followers leave.
    """
    common = np.sort(np.argsort(-unigrams, kind="stable")[:_WORDS])
    lifts = np.zeros((len(common), len(common)), np.float32)
    for classes in partitions:
        lift = _class_lifts(classes, pairs, public, unigrams) / np.float32(len(partitions))
        lifts += lift.take(classes[common], axis=1)[classes[common]]
    least = np.outer(_LEAST_GAIN / spare[common].clip(1e-3), 1 / unigrams[common])
    firsts, seconds = np.nonzero(lifts - 1 > least)
    lift = lifts[firsts, seconds]
    best = np.argsort(least[firsts, seconds] / (lift * np.log(lift) - lift + 1), kind="stable")
    firsts, seconds = common[firsts[best[:_PAIRS]]], common[seconds[best[:_PAIRS]]]
    return firsts, seconds, lift[best[:_PAIRS]] * unigrams[seconds]


def _class_lifts(classes: Int32s, pairs: Int64s, public: Bools, unigrams: Float64s) -> Float32s:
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
    chances = tally(classes, unigrams, len(sizes)).clip(1e-12)
    return (own / chances + 1 - own.sum(axis=1, keepdims=True)).astype(np.float32)
