"""Keep the process within its memory budget, and not only its trees."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_TIGHT_MB = 2048
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_heaps(memory_mb: int) -> None:
    """By default glibc gives each thread a heap, and each stays as large as it ever was.

    It also comes to put arrays of up to 32 MiB there, and a tight budget has no room for the
    holes that they leave.
    """
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)
        if memory_mb < _TIGHT_MB:
            _glibc.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
            _glibc.mallopt(_M_TRIM_THRESHOLD, 4 << 20)


def release_memory() -> None:
    """Hand what a large job has freed back to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
