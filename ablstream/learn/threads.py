"""Learning on two cores. Kernels and large NumPy calls release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from ablstream.arrays import Int64s, Records

Part = TypeVar("Part")
Result = TypeVar("Result")
Other = TypeVar("Other")


def side_by_side(work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """The result for each part, two at a time."""
    with ThreadPoolExecutor(2, "learning") as pool:
        return list(pool.map(work, parts))


def in_halves(work: Callable[[Int64s], Iterable[Records]], size: int) -> list[Records]:
    """The columns that `work` gives for all rows. It is given two runs of consecutive ones."""
    halves = side_by_side(work, np.array_split(np.arange(size), 2))
    return list(map(np.concatenate, zip(*halves, strict=True)))


def together(first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """The results of two different jobs."""
    with ThreadPoolExecutor(1, "learning") as helper:
        other = helper.submit(second)
        return first(), other.result()
