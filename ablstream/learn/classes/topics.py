"""Rough topics of the sample's utterances: each is the sum of those that hold one common word.

They tell "on spotify" from "on sunday", whose neighbours are the same.
"""

from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int32s, Int64s, fast_kernel
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs, unit_length
from ablstream.learn.phrases.chunks import Sample

_ROUNDING = np.float32(1e-4)  # which must not decide between two topics


def word_vectors(words: WordClasses, sample: Sample) -> csr_array:
    """[sentence, unit]: its public words, weighted by their rarity, with length 1."""
    public = np.flatnonzero((sample.units != EDGE) & ~words.rare[sample.units])
    shape = (len(sample.sentences), len(words.uses))
    holders = sample.sentences.sentence_of[public]
    held = count_pairs(holders, sample.units[public], shape).astype(np.float32)
    held.data[:] = np.log1p(words.uses[EDGE] / words.uses.clip(1))[held.indices]
    return unit_length(held)


def topics_around(
    vectors: csr_array, sample: Sample, weights: Float32s, starts: Int64s, ends: Int64s
) -> Int32s:
    """For each span, the topic of the rest of its sentence. `weights` has each position's."""
    centres = _centres(vectors).T.toarray(order="C")
    spans = starts, ends, sample.sentences.sentence_of[starts]
    topics, rest = np.zeros(len(starts), np.int32), np.zeros(centres.shape[1], np.float32)
    _nearest_without(centres, vectors @ centres, sample.units, weights, *spans, rest, topics)
    return topics


def _centres(vectors: csr_array) -> csr_array:
    """The sum of each common word's sentences, unless a commoner word has the same company."""
    spread = np.bincount(vectors.indices, minlength=vectors.shape[1])
    most = max(isqrt(vectors.shape[0]), tuning.LEAST_TOPICS)
    words = np.argsort(-spread, kind="stable")[:most]
    sums = csr_array(vectors[:, words].T @ vectors)
    company = sums.copy()
    company.data[company.indices == words.repeat(np.diff(company.indptr))] = 0
    company = unit_length(company)
    cosines = np.tril((company @ company.T).toarray(), -1).max(axis=1)
    return unit_length(sums[np.flatnonzero(cosines <= tuning.SAME_COMPANY)])


@fast_kernel
def _nearest_without(
    centres: Float32s,
    wholes: Float32s,
    units: Int32s,
    weights: Float32s,
    starts: Int64s,
    ends: Int64s,
    sentences: Int64s,
    rest: Float32s,
    topics: Int32s,
) -> None:
    for span in range(len(starts)):
        whole = wholes[sentences[span]]
        for topic in range(len(rest)):
            rest[topic] = whole[topic]
        for position in range(starts[span], ends[span]):
            weight, own = weights[position], centres[units[position]]
            for topic in range(len(rest)):
                rest[topic] -= weight * own[topic]
        top = _ROUNDING
        for topic in range(len(rest)):
            if rest[topic] > top:
                topics[span], top = topic, rest[topic] + _ROUNDING
