"""Priority sampling (Duffield, Lund and Thorup, 2007), with hashes in place of random numbers.

A sentence's chance grows with its weight and the heaviest are certain. The same sentences are
drawn whatever their order, on any machine, so the sample changes little between snapshots.
"""

from zlib import crc32

import numpy as np

from ablstream.arrays import Bools, Float64s, Hashes, Int32s, Int64s, Records, kernel
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.text.speakers import KNOWN_VOICE
from ablstream.text.word_shapes import shape_of

SAMPLE_WORDS = 2_000_000

_LIKENESS_BITS = np.uint64(40)


def priorities(weights: Records, hashes: Hashes) -> Float64s:
    return weights / (((hashes >> np.uint64(11)) + 1) / 2.0**53)


def draw_sample(
    weights: Records, hashes: Hashes, lengths: Int64s, most_words: int = SAMPLE_WORDS
) -> tuple[Int64s, float]:
    """The sentences drawn, by falling priority, and the highest priority left out, or 0."""
    priority = priorities(weights, hashes)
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
    likeness, detail = (np.empty(len(sample), np.uint64) for _ in range(2))
    _hash_sentences(sample.text, spelled, np.zeros_like(details), likeness)
    _hash_sentences(sample.text, known, details, detail)
    likeness >>= np.uint64(64) - _LIKENESS_BITS
    keys = likeness << np.uint64(64) - _LIKENESS_BITS | detail >> _LIKENESS_BITS
    hashes = np.empty(len(sample), np.uint64)
    _hash_places(likeness, np.argsort(keys, kind="stable"), hashes)
    return hashes


@kernel
def _mix(digest: np.uint64, value: int) -> np.uint64:
    """SplitMix64's finaliser."""
    digest = digest + np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    digest = (digest ^ digest >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    digest = (digest ^ digest >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return digest ^ digest >> np.uint64(31)


@kernel
def _hash_sentences(text: Int32s, of_words: Int64s, of_sentences: Int64s, hashes: Hashes) -> None:
    digest, sentence = np.uint64(0), 0
    for word in text:
        if word == BOUNDARY:
            hashes[sentence] = _mix(digest, of_sentences[sentence])
            digest, sentence = np.uint64(0), sentence + 1
        else:
            digest = _mix(digest, of_words[word])


@kernel
def _hash_places(likeness: Hashes, order: Int64s, hashes: Hashes) -> None:
    place = 0
    for index, sentence in enumerate(order):
        place = place + 1 if index and likeness[sentence] == likeness[order[index - 1]] else 0
        hashes[sentence] = _mix(_mix(likeness[sentence], 0), place)
