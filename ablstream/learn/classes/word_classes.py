"""Word classes: public words grouped by their neighbours, and the rest by their shape."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.room import make_room, new_share
from ablstream.learn.counts import unit_pairs
from ablstream.learn.exchange import UNPLACED, due_for_review, exchange
from ablstream.text.privacy import PUBLIC_REPEATS, are_codes
from ablstream.text.word_shapes import (
    LEARNED_WORD_CLASSES,
    SHAPELESS,
    SHAPES,
    WORD_CLASSES,
    shape_of,
)
from ablstream.trees.evidence import Evidence


@dataclass(frozen=True, eq=False)
class WordClasses:
    """A unit is the edge, a public word, or all the rare words of one shape, in that order."""

    words: list[str]  # of the edge and the public words
    rows: Int64s  # theirs in the evidence
    unit_of: Int32s  # [word of the evidence]
    class_of: Int32s  # [unit]
    shape_of: Int32s  # [unit]: its class, were it rare
    shapes: dict[str, int]
    coded: Bools  # [unit]: whether it is a shape whose words are mostly PINs and the like
    pairs: csr_array  # [unit, next unit]: utterances in the whole stream
    repeats: Float64s  # [unit]: its further uses, in the first few repeats of each utterance

    @classmethod
    def from_evidence(cls, evidence: Evidence, previous: Mapping[str, int], settled: bool) -> Self:
        """Starts from the `previous` classes of words, and leaves them alone if `settled`."""
        every = evidence.words
        public = evidence.public[: len(every)]
        rows = np.union1d([EDGE], np.flatnonzero(public))
        words = list(map(every.__getitem__, rows.tolist()))
        odd = np.flatnonzero(~np.fromiter(map(str.isalpha, every), bool))
        written = [shape_of(every[word]) for word in odd.tolist()]
        rare = compress(written, ~public[odd] & (evidence.counts[odd] > 0))
        common = Counter(sorted(filter(None, rare))).most_common(SHAPES - 1)
        chosen = sorted(shape for shape, count in common if count >= tuning.SHAPE_WORDS)
        shapes = {shape: number for number, shape in enumerate(chosen, SHAPELESS + 1)}
        by_shape = np.full(len(every), SHAPELESS, np.int32)
        by_shape[odd] = [shapes.get(shape, SHAPELESS) for shape in written]

        unit_of = by_shape + np.int32(len(rows) - SHAPELESS)
        unit_of[rows] = np.arange(len(rows))
        pairs = unit_pairs(evidence, unit_of, len(rows) + SHAPES)
        hidden = odd[~public[odd]]
        votes = evidence.utterances[hidden] * (are_codes([every[n] for n in hidden]) - 0.5)
        coded = tally(unit_of[hidden], votes, pairs.shape[0]) > 0

        repeated = evidence.sample.take(np.flatnonzero(evidence.sample.weights > 1))
        counted = repeated.weights.clip(max=PUBLIC_REPEATS) - 1
        repeats = tally(unit_of[repeated.text], counted.repeat(repeated.lengths + 1), len(coded))

        start = np.array([previous.get(word, UNPLACED) for word in words] + [UNPLACED] * SHAPES)
        start[EDGE], uses = EDGE, pairs.sum(axis=1).astype(float)
        uses[len(rows) :] = 0
        start = make_room(start, uses, uses, LEARNED_WORD_CLASSES)
        movable, size = due_for_review(pairs) & (not settled), LEARNED_WORD_CLASSES
        passes = 2 if new_share(start, uses) > 0.5 else 1  # else a second is not worth its time
        class_of = exchange(pairs, size, passes, start, movable, tuning.WORD_INERTIA)
        class_of[len(rows) :] = np.arange(SHAPELESS, WORD_CLASSES)
        if_rare = class_of.copy()
        if_rare[1 : len(rows)] = by_shape[rows[1:]]
        return cls(words, rows, unit_of, class_of, if_rare, shapes, coded, pairs, repeats)

    @cached_property
    def uses(self) -> Float64s:
        return self.pairs.sum(axis=1).astype(float)

    @cached_property
    def shares(self) -> Float64s:
        """The wording of a request with few values is common too, though only by its repeats."""
        plain, repeated = (n / max(n.sum(), 1) for n in (self.uses, self.uses + self.repeats))
        return np.maximum(plain, repeated)

    @cached_property
    def rare(self) -> Bools:
        return self.class_of >= SHAPELESS

    @cached_property
    def class_uses(self) -> Float64s:
        return tally(self.class_of, self.uses, WORD_CLASSES)

    def share_of_uses(self, counts: Float64s) -> Float64s:
        """For each unit, smoothed towards its class's."""
        in_class = tally(self.class_of, counts, WORD_CLASSES) / self.class_uses.clip(1)
        return (counts + 2 * in_class[self.class_of]) / (self.uses + 2)
