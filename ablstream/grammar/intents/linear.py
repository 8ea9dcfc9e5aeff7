"""A sparse linear model: each feature has weights for only a few outputs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, Records, fast_kernel
from ablstream.stored_arrays import Array, Stored, require, within

STEP = 1 / 64  # scales and weights are stored as whole numbers of these
_ONE = np.float32(1)

Table = tuple[Float32s, Int64s, Records, Float32s]  # `Linear`'s fields, as kernels read them


class _Offsets(Array):
    """They are stored as the sizes between them."""

    def encode(self, name: str, array: Records) -> dict[str, Any]:
        return super().encode(name, np.diff(array))

    def decode(self, name: str, data: Any, sizes: dict[str, int]) -> Records:
        return np.cumsum(np.append(0, super().decode(name, data, sizes)), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Linear(Stored):
    """Feature f has the entries `offsets[f] : offsets[f + 1]`.

    Its scale is its inverse document frequency, times the weight of its kind.
    """

    scales: Annotated[Int32s, Array("feature", below=1 << 15)]
    offsets: Annotated[Int64s, _Offsets("feature", below=np.inf, key="sizes")]
    outputs: Annotated[Int32s, Array("entry")]
    weights: Annotated[Int32s, Array("entry")]

    @classmethod
    def rounded(cls, table: Table) -> Self:
        """Without the weights that round to nothing."""
        scales, weights = (np.rint(table[n] / STEP).astype(np.int32) for n in (0, 3))
        return cls(scales, table[1], table[2].view(np.int32), weights).with_entries(weights != 0)

    @classmethod
    def empty(cls, features: int) -> Self:
        none = np.zeros(0, np.int32)
        return cls(np.zeros(features, np.int32), np.zeros(features + 1, np.int64), none, none)

    @cached_property
    def table(self) -> Table:
        scales, weights = (each * np.float32(STEP) for each in (self.scales, self.weights))
        scales, weights = scales.astype(np.float32), weights.astype(np.float32)
        return scales, self.offsets, self.outputs.view(np.uint32), weights

    def with_entries(self, kept: Bools) -> Self:
        offsets = np.append(0, np.cumsum(kept))[self.offsets]
        return type(self)(self.scales, offsets, self.outputs[kept], self.weights[kept])

    def with_outputs(self, kept: Bools) -> Self:
        fewer = self.with_entries(kept[self.outputs])
        return replace(fewer, outputs=(np.cumsum(kept, dtype=np.int32) - 1)[fewer.outputs])

    def with_features(self, kept: Bools) -> Self:
        sizes = np.diff(self.offsets)
        offsets, entries = np.cumsum(np.append(0, sizes[kept])), kept.repeat(sizes)
        return type(self)(self.scales[kept], offsets, self.outputs[entries], self.weights[entries])

    def fits(self, features: int, outputs: int) -> bool:
        widest = np.diff(self.offsets).max(initial=0)
        return len(self.scales) == features and widest <= outputs and within(self.outputs, outputs)

    def check(self) -> None:
        require(self.offsets[-1] == len(self.outputs), "a model lacks weights")


@fast_kernel
def add_up(found: Int32s, table: Table, sums: Float32s) -> np.float32:
    """Fill `sums` for one utterance's features. Returns what scales their vector to length 1."""
    for output in range(len(sums)):
        sums[output] = 0
    (scales, offsets, outputs, weights), squares = table, np.float32(0)
    for feature in found:
        scale = scales[np.uint32(feature)]
        squares += scale * scale
        for entry in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
            sums[outputs[entry]] += scale * weights[entry]
    return np.float32(1 / math.sqrt(squares + np.float32(1e-9)))


@fast_kernel
def softmax(sums: Float32s, shrink: np.float32) -> None:
    """Replace `sums`, times `shrink`, by their chances."""
    # The first loop vectorises only with the greatest found among integers.
    top, total = np.int32(0), np.float32(1e-30)
    for output in range(len(sums)):
        top = max(top, np.int32(sums[output] * shrink * np.float32(256)))
    for output in range(len(sums)):
        sums[output] = chance = rough_exp(sums[output] * shrink - np.float32(top / 256))
        total += chance
    for output in range(len(sums)):
        sums[output] /= total


@fast_kernel
def rough_exp(nats: np.float32) -> np.float32:
    """Within 0.2% up to 10 nats, and never 0. A loop with `np.exp` would not vectorise."""
    step = max(nats, np.float32(-30)) / np.float32(64)
    odds = _ONE + step * (_ONE + step * (np.float32(1 / 2) + step / np.float32(6)))
    for _ in range(6):
        odds *= odds
    return odds
