"""Array types, and the one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]
Records = NDArray[Any]

Function = TypeVar("Function", bound=Callable[..., Any])


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> Int64s:
    """`arange(start, start + length)` for each pair, concatenated."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.repeat(starts - (ends - lengths), lengths) + np.arange(ends[-1] if len(ends) else 0)


def grown(array: NDArray[Any], needed: int) -> NDArray[Any]:
    """`array` itself if it is long enough, or else a copy with zeros added."""
    if needed <= len(array):
        return array
    longer = np.zeros(2 * needed, array.dtype)
    longer[: len(array)] = array
    return longer


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk and run without the GIL."""
    return _compile(function)


def fast_kernel(function: Function) -> Function:
    """A kernel whose float arithmetic may be reordered, so that its loops vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "arcp", "nsz", "afn"})


def _compile(function: Function, **options: Any) -> Function:
    from numba import njit

    # Kernels are never passed as values, and a wrapper not built shortens the first run.
    compiler = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, compiler(function))
