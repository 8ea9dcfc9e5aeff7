"""The weights that turn signals into chances. benchmarks/fit_confidence.py fits them."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import orjson

from ablstream.arrays import Float64s


class Calibration(NamedTuple):
    labels: Float64s  # of logistic regression: for each signal of a soft label, and then a bias
    hidden: Float64s  # [input, unit]: the assistant's signals, a name's traits, and a bias
    output: Float64s  # [unit], and then a bias


@cache
def fitted() -> Calibration:
    stored = orjson.loads(files(__package__).joinpath("calibration.json").read_bytes())
    return Calibration(*(np.array(stored[name]) for name in Calibration._fields))
