"""Keep the process within its memory budget, and not only its trees."""

import ctypes
import platform

_M_ARENA_MAX = -8  # from malloc.h
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """By default glibc gives each thread a heap, and each stays as large as it ever was."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """Hand what a large job has freed back to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
