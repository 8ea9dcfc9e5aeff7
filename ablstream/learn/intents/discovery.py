"""Find intents with no labels, continuing those of the last snapshot."""

from dataclasses import dataclass, field
from typing import Any, Self
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, tally
from ablstream.grammar.classifier import hash_sentences
from ablstream.grammar.intent_features import WORD
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, indicator, kmeans
from ablstream.learn.intents.merging import merge_alike, merge_entangled, merge_neighbours
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.mixture import refine
from ablstream.learn.intents.neighbours import (
    dense_neighbours,
    embed,
    random_walk,
    sparse_neighbours,
)
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import NO_ID, inherit_ids
from ablstream.text.sentences import BOUNDARY, Sentences

_DIMENSIONS = 96
_SURPLUS = 1.0


@dataclass(frozen=True, eq=False)
class Assignments:
    """The intent that each sampled utterance had, by the hash of its public words."""

    hashes: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))  # sorted
    ids: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Self:
        if stored is None:
            return cls()
        return cls(np.frombuffer(stored["hashes"], "<i8"), np.frombuffer(stored["ids"], "<i4"))

    def to_dict(self) -> dict[str, Any]:
        hashes, ids = self.hashes.astype("<i8"), self.ids.astype("<i4")
        return {"hashes": hashes.tobytes(), "ids": ids.tobytes()}

    def of(self, hashes: Int64s) -> Int32s:
        places = np.searchsorted(self.hashes, hashes)
        known = np.append(self.hashes, 0)[places] == hashes
        return np.where(known, np.append(self.ids, NO_ID)[places], NO_ID).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Clusters:
    vectors: Vectors
    walk: csr_array  # [sentence, sentence]: a step to a neighbour
    points: Float32s  # [sentence, dimension]
    labels: Int32s  # [sentence]
    ids: list[int]  # [label]: the id that it continues, or NO_ID


def hashes_of(sentences: Sentences) -> Int64s:
    words, used = np.zeros(len(sentences.words), np.uint32), np.unique(sentences.text).tolist()
    words[used] = [crc32(sentences.words[word].encode()) for word in used]
    return hash_sentences(words.view(np.int32)[sentences.text], sentences.starts)


def discover(
    utterances: Utterances,
    slots: list[int],
    encoded: Float32s | None,
    before: Int32s,
    kept: set[int],
    seed: int,
) -> Clusters:
    """`slots` are class ids, and `before` holds each utterance's last intent id, or NO_ID.

    Two intents whose ids are in `kept` are never united.
    """
    random, vectors = np.random.default_rng(seed), Vectors.of_sample(utterances)
    rows = vectors.matrix
    if encoded is None:
        walk = random_walk(sparse_neighbours(rows, rows))
        points = rows @ random.standard_normal((rows.shape[1], _DIMENSIONS), np.float32)
        points = embed(points - 0.99 * points.mean(axis=0), walk, tuning.SMOOTHING_STEPS)
    else:
        walk = random_walk(dense_neighbours(encoded, seed))
        points = embed(encoded - 0.99 * encoded.mean(axis=0), walk, tuning.ENCODED_STEPS)

    ids, places = np.unique(np.append(before, NO_ID), return_inverse=True)
    ids, homes = ids[1:], (places[:-1] - 1).astype(np.int32)
    labels = homes
    if (new := homes == NEW).any():
        most = round(min(tuning.INTENTS_A_ROOT * utterances.distinct**0.5, tuning.MOST_INTENTS))
        # Too many at first, as merging by neighbours finds better shapes than k-means does.
        more = max(most - len(ids), 0) + int(np.ceil(most * min(2 * new.mean(), 1) * _SURPLUS))
        labels = kmeans(points, homes, more, random) if points.any() else np.zeros_like(homes)
        inertia, named = np.float32(tuning.INERTIA) * ~new, np.isin(before, list(kept))

        def mostly(marked: Bools) -> Bools:
            return 2 * tally(labels, marked, labels.max() + 1) > np.bincount(labels)

        def staying() -> Int32s:
            """The cluster that has most of each utterance's last intent."""
            shared = indicator(homes + 1, len(ids) + 1).T @ indicator(labels, labels.max() + 1)
            return shared.argmax(axis=1)[homes + 1].astype(np.int32)

        def sharpen(homes: Int32s) -> Int32s:
            if encoded is None:
                return refine(rows, walk, labels, homes, inertia)
            return kmeans(points, labels, 0, random)

        labels = sharpen(homes)
        for size in (round(1.4 * most), most):
            labels = merge_neighbours(walk, labels, size, mostly(~new), mostly(named))
            labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
            labels = sharpen(staying())
        labels = merge_entangled(walk, labels, mostly(named))
        labels = sharpen(staying())
        phrases = utterances.phrases
        valued = np.zeros(len(vectors.found), bool)
        valued[utterances.sentences.text != BOUNDARY] = np.isin(phrases.classes, slots).repeat(
            phrases.ends - phrases.starts
        )
        labels = merge_alike(vectors.without(valued).matrix, labels, mostly(named))
        wording = np.where(
            valued | ~utterances.public_words[utterances.sentences.text], -1, vectors.found[:, WORD]
        )
        labels = split_rivals(wording, vectors.starts, labels)
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    inherited = inherit_ids(before, labels, kept)
    continued = [inherited.get(label, NO_ID) for label in range(labels.max() + 1)]
    return Clusters(vectors, walk, points, labels, continued)
