"""Word classes: public words grouped by their neighbours, and the rest by their shape."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.word_shapes import KINDS, SHAPELESS, SHAPES, WORD_KINDS, shape_of
from ablstream.learn.counts import count_pairs
from ablstream.learn.exchange import UNPLACED, due_for_review, exchange
from ablstream.trees.evidence import Evidence

_SHAPE_WORDS = 10  # a shape must be shared by this many words, so that it gives none away
_INERTIA = 2.0


@dataclass(frozen=True, eq=False)
class WordClasses:
    """A unit is the edge, a public word, or all the rare words of one shape, in that order."""

    words: list[str]  # of the edge and the public words
    rows: Int64s  # theirs in the evidence
    unit_of: Int32s  # [word of the evidence]
    kind: Int32s  # [unit]
    shape: Int32s  # [unit]: its kind, were it rare
    shapes: dict[str, int]
    pairs: csr_array  # [unit, next unit]: utterances in the whole stream

    @classmethod
    def from_evidence(cls, evidence: Evidence, previous: Mapping[str, int], settled: bool) -> Self:
        """Starts from the `previous` kinds of words, and leaves them alone if `settled`."""
        every = evidence.words
        rows = np.union1d([EDGE], np.flatnonzero(evidence.public[: len(every)]))
        words = [every[row] for row in rows.tolist()]
        rare = np.zeros(len(every), bool)
        rare[evidence.sample.text] = True
        rare[rows] = False
        rare_shapes = [shape_of(every[word]) for word in np.flatnonzero(rare).tolist()]
        common = Counter(sorted(filter(None, rare_shapes))).most_common(SHAPES - 1)
        chosen = sorted(shape for shape, count in common if count >= _SHAPE_WORDS)
        shapes = {shape: kind for kind, shape in enumerate(chosen, SHAPELESS + 1)}

        unit_of = np.full(len(every), SHAPELESS, np.int32)
        unit_of[rare] = [shapes.get(shape, SHAPELESS) for shape in rare_shapes]
        unit_of += len(rows) - SHAPELESS
        unit_of[rows] = np.arange(len(rows))
        pairs = _unit_pairs(evidence, unit_of, len(rows) + SHAPES)

        kind = np.array([previous.get(word, UNPLACED) for word in words] + [UNPLACED] * SHAPES)
        movable, passes = due_for_review(pairs) & (not settled), 2 if previous else 4
        kind = exchange(pairs, kind, movable, WORD_KINDS, passes, inertia=_INERTIA)
        kind[len(rows) :] = np.arange(SHAPELESS, KINDS)
        shape = kind.copy()
        shape[1 : len(rows)] = [shapes.get(shape_of(word), SHAPELESS) for word in words[1:]]
        return cls(words, rows, unit_of, kind, shape, shapes, pairs)

    @cached_property
    def uses(self) -> Float64s:
        return self.pairs.sum(axis=1).astype(float)

    @cached_property
    def rare(self) -> Bools:
        return self.kind >= SHAPELESS

    @cached_property
    def kind_uses(self) -> Float64s:
        return tally(self.kind, self.uses, KINDS)

    def mean_in_kind(self, totals: Float64s) -> Float64s:
        """For each unit, its kind's sum of `totals` for each use."""
        return (tally(self.kind, totals, KINDS) / self.kind_uses.clip(1))[self.kind]


def _unit_pairs(evidence: Evidence, unit_of: Int32s, units: int) -> csr_array:
    size = len(evidence.words)
    after, before = evidence.right[:size].tocoo(), evidence.left[:size].tocoo()
    opening = before.col == EDGE
    first = unit_of[np.concatenate([after.row, before.col[opening]])]
    second = unit_of[np.concatenate([after.col, before.row[opening]])]
    return count_pairs(first, second, np.concatenate([after.data, before.data[opening]]), units)
