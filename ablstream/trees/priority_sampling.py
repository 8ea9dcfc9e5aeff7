"""Priority sampling (Duffield, Lund and Thorup, 2007), with hashes in place of random numbers.

A sentence's chance grows with its weight and the heaviest are certain. The same sentences are
drawn whatever their order, on any machine, so the sample changes little between snapshots.
"""

from zlib import crc32

import numpy as np

from ablstream.arrays import Bools, Hashes, Int64s, Records
from ablstream.text.sentence_hash import hash_unsigned
from ablstream.text.sentences import Sentences
from ablstream.text.speakers import KNOWN_VOICE
from ablstream.text.word_shapes import shape_of

SAMPLE_WORDS = 2_000_000

_DETAIL_BITS = 24


def draw_sample(
    weights: Records, hashes: Hashes, lengths: Int64s, most_words: int = SAMPLE_WORDS
) -> tuple[Int64s, float]:
    """The sentences drawn, by falling priority, and the highest priority left out, or 0."""
    priority = weights / (((hashes >> np.uint64(11)) + 1) / 2.0**53)
    order = np.argsort(-priority)
    size = np.searchsorted(np.cumsum(lengths[order]), most_words, side="right")
    return order[:size], float(priority[order[size]]) if size < len(order) else 0.0


def blind_hashes(sample: Sentences, public: Bools, utterances: Int64s) -> Hashes:
    """A hash for each sentence that does not depend on how its rare words are spelled.

    Sentences that differ only in rare words are put in order by what a learner may know of those
    (shape and count), and each is hashed with its place in that order.
    """
    spelled, known = np.zeros(len(public), np.int64), np.where(public, 0, utterances)
    spelled[public] = [crc32(sample.words[n].encode()) + 1 for n in np.flatnonzero(public).tolist()]
    used = np.zeros(len(public), bool)
    used[sample.text] = True
    rare = np.flatnonzero(used & ~public)
    shapes = map(shape_of, map(sample.words.__getitem__, rare.tolist()))
    known[rare] += np.fromiter(map(crc32, map(str.encode, shapes)), np.int64)
    details = sample.weights.copy()
    if sample.voices is not None:
        details += np.where(sample.voices >= KNOWN_VOICE, sample.voices, 0).sum(axis=1) << 20
    spans = sample.starts[:-1], sample.lengths + 1
    of_words = known[sample.text]
    of_words[sample.starts[1:] - 1] = details
    likeness = hash_unsigned(spelled[sample.text], *spans) >> _DETAIL_BITS
    order = np.argsort(
        likeness << _DETAIL_BITS | hash_unsigned(of_words, *spans) >> 64 - _DETAIL_BITS,
        kind="stable",
    )
    each, alike = np.arange(len(sample)), likeness[order].view(np.int64)
    firsts = np.maximum.accumulate(each * (np.diff(alike, prepend=0) != 0))
    hashes, pairs = np.empty(len(sample), np.uint64), np.column_stack([each - firsts, alike])
    hashes[order] = hash_unsigned(pairs.ravel(), 2 * each, np.full(len(each), 2))
    return hashes
