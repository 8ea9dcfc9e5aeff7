"""Arrays in a snapshot. Numbers are whole, so msgpack and JSON give them back exactly."""

import struct
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ablstream.errors import SnapshotError


def encode_array(array: NDArray[Any]) -> dict[str, Any]:
    return {"shape": list(array.shape), "values": array.ravel().tolist()}


def decode_array(data: Any, name: str, dtype: type, *expected: int | None) -> NDArray[Any]:
    """`data[name]`, or an error. None in `expected` allows any size."""
    shape, values = data[name]["shape"], data[name]["values"]
    fits = all(wanted in (size, None) for size, wanted in zip(shape, expected, strict=True))
    require(fits and prod(map(int, shape)) == len(values), f"{name} has the wrong shape")
    array = np.empty(shape, dtype)
    try:  # this checks and converts in one pass
        struct.pack_into(f"{len(values)}{array.dtype.char}", array.ravel().data, 0, *values)
    except struct.error:
        require(False, f"{name} must hold whole numbers within its range")
    return array


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise SnapshotError(f"the snapshot is damaged: {fault}")
