"""The weights that turn signals into chances. benchmarks/fit_confidence.py fits them."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import orjson

from ablstream.arrays import Float64s


class Calibration(NamedTuple):
    labels: Float64s  # for the signals of a soft label and a twin, then a bias
    confidence: Float64s  # [trust of 0 or 1]: for the assistant's signals, then for `priors`


@cache
def fitted() -> Calibration:
    stored = orjson.loads(files(__package__).joinpath("calibration.json").read_bytes())
    return Calibration(*(np.array(stored[name]) for name in Calibration._fields))
