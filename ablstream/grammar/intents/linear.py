"""A sparse linear model: each feature has weights for only a few outputs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, Records, fast_kernel
from ablstream.stored_arrays import decode_array, encode_array, require

STEP = 1 / 64  # scales and weights are stored as whole numbers of these
_ONE = np.float32(1)

Table = tuple[Float32s, Int64s, Records, Float32s]  # `Linear`'s fields, as kernels read them


@dataclass(frozen=True, eq=False)
class Linear:
    scales: Int32s  # [feature]: its inverse document frequency, times the weight of its kind
    offsets: Int64s  # feature f has the entries `offsets[f] : offsets[f + 1]` of the next two
    outputs: Int32s
    weights: Int32s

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

    def to_dict(self) -> dict[str, Any]:
        arrays = {"scales": self.scales, "sizes": np.diff(self.offsets)}
        arrays |= {"outputs": self.outputs, "weights": self.weights}
        return {name: encode_array(array) for name, array in arrays.items()}

    @classmethod
    def from_dict(cls, data: Any, features: int | None, outputs: int) -> Self:
        def read(name: str, length: int | None, limit: int) -> Int32s:
            array = decode_array(data, name, np.int32, length)
            require(((array >= 0) & (array < limit)).all(), f"a model's {name} are out of range")
            return array

        scales = read("scales", features, 1 << 15)
        offsets = np.cumsum(np.append(0, read("sizes", len(scales), outputs + 1)), dtype=np.int64)
        weights = decode_array(data, "weights", np.int32, int(offsets[-1]))
        return cls(scales, offsets, read("outputs", len(weights), outputs), weights)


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
    # These loops vectorise only with no call to exp, and with the greatest found among integers.
    top, total = np.int32(0), np.float32(1e-30)
    for output in range(len(sums)):
        top = max(top, np.int32(sums[output] * shrink * np.float32(256)))
    for output in range(len(sums)):
        step = max(sums[output] * shrink - np.float32(top / 256), np.float32(-30)) / np.float32(64)
        chance = _ONE + step * (_ONE + step * (np.float32(1 / 2) + step / np.float32(6)))
        for _ in range(6):
            chance *= chance
        sums[output] = chance
        total += chance
    for output in range(len(sums)):
        sums[output] /= total
