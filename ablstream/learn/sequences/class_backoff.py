"""What classes say about pairs of words that are not public: a class bigram model."""

from functools import reduce

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, tally
from ablstream.text.privacy import PUBLIC_UTTERANCES

_WORDS = 3_000  # the commonest, whose pairs are considered
_CROWD = 8  # pairs of two classes that are not public
_BLOCK = 128  # first words at a time
_PAIRS = 50_000  # bounds a snapshot's size
_LEAST_GAIN = 0.015  # in expected uses; a pair that classes favour less is not worth listing


def favoured_pairs(
    partitions: list[Int32s], pairs: Int64s, public: Bools, unigrams: Float64s, spare: Float64s
) -> tuple[Int64s, Int64s, Float64s]:
    """The pairs of words that classes favour most, with the second word's chance after the first.

    Each partition gives every word a class, and their models are averaged. `pairs` has a row for
    each different pair of words in the stream. `spare` is the uses of each word that its public
    followers leave.
    """
    common = np.sort(np.argsort(-unigrams, kind="stable")[:_WORDS])
    models = [
        (_class_lifts(classes, pairs, public, unigrams).take(classes[common], axis=1), classes)
        for classes in partitions
    ]
    chances, found = unigrams[common].astype(np.float32), []
    for firsts in np.array_split(common, len(common) // _BLOCK + 1):
        lifts = reduce(np.add, (lift[classes[firsts]] for lift, classes in models)) / len(models)
        expected = np.outer(spare[firsts].astype(np.float32), chances)
        cells = np.flatnonzero((lifts - 1) * expected > _LEAST_GAIN)
        rows, columns = np.divmod(cells, len(common))
        found.append((firsts[rows], common[columns], lifts.ravel()[cells].astype(float)))
    firsts, seconds, lift = map(np.concatenate, zip(*found, strict=True))
    gains = spare[firsts] * unigrams[seconds] * (lift * np.log(lift) - lift + 1)
    best = gains > (np.partition(gains, -_PAIRS - 1)[-_PAIRS - 1] if len(gains) > _PAIRS else -1)
    return firsts[best], seconds[best], lift[best] * unigrams[seconds[best]]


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
    # A rare sentence may have put a word in its class, so a favoured pair needs others to hide in.
    own[np.outer(sizes, sizes) - shown < _CROWD] = 0
    chances = tally(classes, unigrams, len(sizes)).clip(1e-12)
    return (own / chances + 1 - own.sum(axis=1, keepdims=True)).astype(np.float32)
