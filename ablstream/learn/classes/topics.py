"""Rough topics of the sample's utterances, by spherical k-means on their public words.

They tell "on spotify" from "on sunday", whose neighbours are the same.
"""

from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int32s, Int64s, fast_kernel
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs, sum_rows, unit_rows
from ablstream.learn.phrases.chunks import Sample

_ROUNDS = 3
_FITTED = 20_000  # sentences
_ROUNDING = np.float32(1e-4)  # which must not decide between two topics


def word_vectors(words: WordClasses, sample: Sample) -> csr_array:
    """[sentence, unit]: its public words, weighted by their rarity, with length 1."""
    public = np.flatnonzero((sample.units != EDGE) & ~words.rare[sample.units])
    shape = (len(sample.sentences), len(words.uses))
    held = count_pairs(sample.sentence_of[public], sample.units[public], shape).astype(np.float32)
    held.data[:] = np.log1p(words.uses[EDGE] / words.uses.clip(1))[held.indices]
    return unit_rows(held)


def topics_around(vectors: csr_array, sample: Sample, weights: Float32s, starts: Int64s) -> Int32s:
    """For each chunk, the topic of the rest of its sentence. `weights` has each position's.

    Each topic starts from a common word, so the order of the sentences does not matter.
    """
    count = min(max(isqrt(vectors.shape[0]) // 2, tuning.LEAST_TOPICS), vectors.shape[1])
    vectors = vectors[:_FITTED]
    sums = _seeds(vectors, count)
    count = sums.shape[0]
    for _ in range(_ROUNDS):
        nearest = (vectors @ unit_rows(sums).T.toarray(order="C")).argmax(axis=1)
        sums = sum_rows(vectors, nearest, count)
    centres, topics = unit_rows(sums).T.toarray(order="C"), np.zeros(len(starts), np.int32)
    whole, rest = np.zeros((2, count), np.float32)
    _nearest_without(centres, sample.units, weights, starts, whole, rest, topics)
    return topics


def _seeds(vectors: csr_array, most: int) -> csr_array:
    """The sum of each common word's sentences, unless a commoner word has the same company."""
    spread = np.bincount(vectors.indices, minlength=vectors.shape[1])
    words = np.argsort(-spread, kind="stable")[:most]
    sums = csr_array(vectors[:, words].T @ vectors)
    company = sums.copy()
    company.data[company.indices == words.repeat(np.diff(company.indptr))] = 0
    company = unit_rows(company)
    repeats = np.tril((company @ company.T).toarray(), -1).max(axis=1) > tuning.SAME_COMPANY
    return sums[np.flatnonzero(~repeats)]


@fast_kernel
def _nearest_without(
    centres: Float32s,
    units: Int32s,
    weights: Float32s,
    starts: Int64s,
    whole: Float32s,
    rest: Float32s,
    topics: Int32s,
) -> None:
    for chunk in range(len(starts) - 1):
        position = starts[chunk]
        if position == 0 or units[position - 1] == EDGE:
            for topic in range(len(whole)):
                whole[topic] = 0
            while units[position] != EDGE:
                for topic in range(len(whole)):
                    whole[topic] += weights[position] * centres[units[position], topic]
                position += 1
        for topic in range(len(whole)):
            rest[topic] = whole[topic]
        for position in range(starts[chunk], starts[chunk + 1]):
            for topic in range(len(whole)):
                rest[topic] -= weights[position] * centres[units[position], topic]
        best, top = 0, np.float32(0)
        for topic in range(len(whole)):
            if rest[topic] > top + _ROUNDING:
                best, top = topic, rest[topic]
        topics[chunk] = best
