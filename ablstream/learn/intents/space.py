"""The sample as vectors, as a graph of neighbours and as points. Each is made when first needed."""

from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int64s
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.learn.intents.neighbours import (
    dense_neighbours,
    random_walk,
    sparse_neighbours,
    wander,
)
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.threads import side_by_side


class Space:
    """With an encoder, an utterance has the neighbours of its vector as well as of its words."""

    def __init__(self, vectors: Vectors, encoded: Float32s | None, seed: int) -> None:
        self.vectors, self.encoded, self.seed = vectors, encoded, seed

    def take(self, chosen: Int64s, neighbours: csr_array) -> "Space":
        """Some sentences, linked only to those of their `neighbours` that are among them."""
        encoded = None if self.encoded is None else self.encoded[chosen]
        part = Space(self.vectors.take(chosen), encoded, self.seed)
        part.walk = random_walk(neighbours[:, chosen].power(2))
        return part

    def neighbours_of(self, chosen: Int64s) -> csr_array:
        if self.encoded is not None:
            return self.walk[chosen]
        rows = self.vectors.tf_idf
        return sparse_neighbours(rows[chosen], rows)

    @cached_property
    def walk(self) -> csr_array:
        """[sentence, sentence]: the chance of a step to a neighbour."""
        rows = self.vectors.tf_idf
        links = sparse_neighbours(rows, rows).power(2)
        if self.encoded is not None:  # its cosines lie closer together
            links += dense_neighbours(self.encoded, self.seed).power(4)
        return random_walk(links)

    @cached_property
    def points(self) -> Float32s:
        """[sentence, dimension]: a random projection, averaged over neighbours again and again."""
        if (points := self.encoded) is None:
            rows, random = self.vectors.tf_idf, np.random.default_rng(self.seed)
            points = rows @ random.standard_normal((rows.shape[1], tuning.DIMENSIONS), np.float32)
        smooth = partial(wander, self.walk, steps=tuning.SMOOTHING_STEPS)
        return unit_rows(np.hstack(side_by_side(smooth, np.array_split(centred(points), 2, 1))))


def centred(points: Float32s) -> Float32s:
    return points - points.sum(axis=0) / (len(points) + 1)  # shrunk, or a lone point would vanish
