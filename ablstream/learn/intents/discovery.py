"""Find intents with no labels, continuing those of the last snapshot."""

from dataclasses import dataclass, field
from typing import Any, Self
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int32s, Int64s
from ablstream.grammar.classifier import hash_sentences
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, kmeans, merge_clusters
from ablstream.learn.intents.mixture import refine
from ablstream.learn.intents.neighbours import embed, random_walk, sparse_neighbours
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import NO_ID, inherit_ids
from ablstream.text.sentences import Sentences


@dataclass(frozen=True, eq=False)
class Assignments:
    """The intent that each sampled utterance had, by the utterance's hash."""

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


def discover(utterances: Utterances, before: Int32s, kept: set[int], seed: int) -> Clusters:
    """`before` holds each utterance's last id, or NO_ID. Two ids in `kept` are never united."""
    random, vectors = np.random.default_rng(seed), Vectors.of_sample(utterances)
    rows = vectors.matrix
    walk = random_walk(sparse_neighbours(rows, rows))
    projection = random.standard_normal((rows.shape[1], tuning.DIMENSIONS), np.float32)
    points = embed(rows @ projection, walk, tuning.SMOOTHING_STEPS)

    ids, places = np.unique(np.append(before, NO_ID), return_inverse=True)
    ids, homes = ids[1:], (places[:-1] - 1).astype(np.int32)
    labels = homes
    if (new := homes == NEW).any():
        most = round(min(tuning.INTENTS_A_ROOT * utterances.distinct**0.5, tuning.MOST_INTENTS))
        more = max(most - len(ids), 0) + int(np.ceil(most * min(new.mean(), 0.3)))
        labels = kmeans(points, homes, more, random) if points.any() else np.zeros_like(homes)
        size = max(int(labels.max()) + 1, len(ids))
        old, fixed = np.arange(size) < len(ids), np.zeros(size, bool)
        fixed[: len(ids)] = np.isin(ids, list(kept))
        labels = merge_clusters(points, labels, most, old, fixed)
        labels = refine(rows, walk, labels, homes, np.float32(tuning.INERTIA) * ~new)
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    inherited = inherit_ids(before, labels, kept)
    continued = [inherited.get(label, NO_ID) for label in range(labels.max() + 1)]
    return Clusters(vectors, walk, points, labels, continued)
