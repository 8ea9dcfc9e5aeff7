"""Keep the process within its memory budget, and not only its trees."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_TIGHT_MB = 2048
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_budgets: set[int] = set()  # the heap is the whole process's, so the least of them holds


def limit_heaps(memory_mb: int) -> None:
    """By default glibc gives each thread a heap, and each stays as large as it ever was.

    Arrays of up to 32 MiB go there from the start, so that their pages are used again. A tight
    budget has no room for the holes that those leave.
    """
    _budgets.add(memory_mb)
    if _glibc:
        largest, spare = (1, 4) if min(_budgets) < _TIGHT_MB else (32, 64)
        _glibc.mallopt(_M_ARENA_MAX, 1)
        _glibc.mallopt(_M_MMAP_THRESHOLD, largest << 20)
        _glibc.mallopt(_M_TRIM_THRESHOLD, spare << 20)


def release_memory() -> None:
    """Hand what a large job has freed back to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
