"""Array types, and the one way in which kernels are compiled."""

import threading
import time
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from operator import attrgetter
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

_IMPORTED = time.time()
_CACHE_LINE = 64


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> Int64s:
    """`arange(start, start + length)` for each pair, concatenated."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.repeat(starts - (ends - lengths), lengths) + np.arange(ends[-1] if len(ends) else 0)


def grown(array: NDArray[Any], needed: int) -> NDArray[Any]:
    """`array` itself if it is long enough, or else a copy with zeros added."""
    if needed <= len(array):
        return array
    longer = np.zeros((2 * needed, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def aligned_zeros(size: int, dtype: np.dtype[Any]) -> Records:
    """They start on a cache line, so that no vector or record is read from two needlessly."""
    spare = np.zeros(size * dtype.itemsize + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][: size * dtype.itemsize].view(dtype)


def aligned(array: Records) -> Records:
    copy = aligned_zeros(array.size, array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


def tally(groups: Records, weights: Records | None, size: int) -> Float64s:
    """Each group's sum of `weights`, or its number of entries."""
    return np.bincount(groups, weights, size).astype(float, copy=False)


def distinct(values: Records) -> Records:
    """`np.unique` hashes its integers, which takes up to ten times as long as sorting them."""
    values = np.sort(values)
    return values[np.append(True, values[1:] != values[:-1])[: len(values)]]


def are_among(values: Records, ordered: Records) -> Bools:
    """`np.isin`, for a sorted second array."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered.take(ordered.searchsorted(values), mode="clip") == values


def grouped(keys: Records) -> tuple[Records, Int64s]:
    """The distinct keys and each one's index there. Sorting is far quicker than argsort."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)) >> 63 - bits:
        return np.unique(keys, return_inverse=True)
    packed = np.sort(keys.astype(np.int64) << bits | np.arange(len(keys)))
    firsts = np.diff(packed >> bits, prepend=-1) > 0
    groups = np.empty(len(keys), np.int64)
    groups[packed & (1 << bits) - 1] = np.cumsum(firsts) - 1
    return packed[firsts] >> bits, groups


def group_starts(sorted_groups: Records, size: int) -> Int32s:
    """Where each group starts in a sorted array, and where the last one ends."""
    return np.cumsum(np.bincount(sorted_groups + 1, minlength=size + 1), dtype=np.int32)


def rank_within(groups: Records, *keys: Records) -> Int64s:
    """Each row's rank in its group, by the first key and then the others."""
    order = np.lexsort((*reversed(keys), groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk and run without the GIL. A kernel cannot allocate."""
    return cast(Function, _Kernel(function))


def fast_kernel(function: Function) -> Function:
    """A kernel whose float arithmetic may be reordered, so that its loops vectorise."""
    fastmath = {"reassoc", "contract", "arcp", "nsz", "afn"}
    return cast(Function, _Kernel(function, fastmath=fastmath))


class _Kernel:
    """Stands in for a compiled function, so that Numba is not imported before the first call."""

    _preparing = threading.Lock()
    __call__ = property(attrgetter("_outer"))  # with no frame of Python's between

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        self._outer: Any = self._first_call
        self._inner: Any = None

    def _first_call(self, *arguments: Any, **named: Any) -> Any:
        with self._preparing:
            if self._outer == self._first_call:
                self._outer = _for_python(self._function, self._options)
        return self._outer(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks for when one kernel calls another."""
        with self._preparing:
            self._inner = self._inner or _for_kernels(self._function, self._options)
        return self._inner._numba_type_


def _for_python(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    from ablstream.kernel_cache import KernelCache, source_key

    dispatcher = _compiler()(function, **options)
    if key := source_key(_IMPORTED):
        dispatcher._cache = KernelCache(function, key)
    return dispatcher


def _for_kernels(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """It is inlined into its callers and cached with them, and needs no entry for Python."""
    from numba import types

    def plain(kind: Any) -> Any:
        return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind

    dispatcher = _compiler()(function, no_cpython_wrapper=True, forceinline=True, **options)
    # Otherwise each constant, or int32, that is passed to it would compile it again.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(plain, kinds)), named)
    return dispatcher


@cache
def _compiler() -> Callable[..., Any]:
    from numba import njit

    from ablstream.kernel_compiler import Compiler

    # Without reference counts (_nrt) calls between kernels are cheaper, and without C wrappers
    # the first run is shorter.
    lean = {"no_cfunc_wrapper": True, "_nrt": False, "pipeline_class": Compiler}
    return partial(njit, nogil=True, error_model="numpy", **lean)


@kernel
def find_sorted(values: NDArray[Any], low: int, high: int, wanted: int) -> int:
    """The place of `wanted` in the sorted `values[low:high]`, or -1."""
    size = high - low
    while size > 1:  # with no branch on the values, which the processor could not foresee
        half = size >> 1
        low, size = low + half * (values[np.uint64(low + half)] <= wanted), size - half
    return low if size and values[np.uint64(low)] == wanted else -1


@kernel
def wrapping_product(one: int, other: int) -> int:
    """For hashes. To the compiler a signed overflow is undefined, and it may drop an operand."""
    return int(np.int64(np.uint64(one) * np.uint64(other)))
