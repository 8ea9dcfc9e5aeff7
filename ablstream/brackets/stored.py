"""The network's weights in whole steps, as a snapshot and this package hold them."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import orjson

from ablstream.brackets.network import SHAPES, Weights
from ablstream.stored_arrays import Array

WEIGHTS_FILE = files("ablstream.brackets") / "weights.json"

_STEP = np.float32(1 / 1024)
_MATRICES = {name: Array(*SHAPES[name], dtype=np.int16) for name in Weights._fields}


@cache
def fitted_weights() -> Weights:
    return decode_weights(orjson.loads(WEIGHTS_FILE.read_bytes()))


def encode_weights(weights: Weights) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for (name, form), matrix in zip(_MATRICES.items(), weights, strict=True):
        data |= form.encode(name, np.rint(matrix / _STEP).astype(form.dtype))
    return data


def decode_weights(data: Any) -> Weights:
    return Weights(*(form.decode(name, data, {}) * _STEP for name, form in _MATRICES.items()))
