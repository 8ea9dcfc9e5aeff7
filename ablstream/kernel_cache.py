"""Numba's disk cache, keyed by all of the package's source.

Numba's own key is the kernel's file. But machine code also holds the kernels that it calls and the
constants that it reads, wherever they come from.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core import caching, config


@cache
def source_key(imported: float) -> str | None:
    """None if a file has changed since that time, as the code in memory may then be older."""
    digest, package = sha256(), os.path.dirname(__file__)
    for folder, inner, names in os.walk(package):
        inner[:] = sorted(name for name in inner if name != "__pycache__")
        for name in sorted(names):
            if name.endswith(".py") and name[0] != ".":  # editors leave links such as .#a.py
                try:
                    with open(f"{folder}/{name}", "rb", buffering=0) as file:
                        source, changed = file.read(), os.fstat(file.fileno()).st_ctime
                except OSError:
                    return None
                if imported < changed <= time.time():
                    return None
                digest.update(f"{folder[len(package) :]}/{name}\0".encode() + source)
    return digest.hexdigest()[:16]


class _ReadOnly:
    def ensure_cache_path(self) -> None:
        """What was compiled before the folder became read-only can still be loaded."""


class _ReadOnlyChosen(_ReadOnly, caching.UserProvidedCacheLocator): ...


class _ReadOnlyInTree(_ReadOnly, caching.InTreeCacheLocator): ...


class _Places(caching.CompileResultCacheImpl):
    _locator_classes = (
        *caching.CompileResultCacheImpl._locator_classes,
        _ReadOnlyChosen,
        _ReadOnlyInTree,
    )


class KernelCache(caching.FunctionCache):
    """The key is in the files' names. Numba writes an index before its data, so with names that
    are used again, a kill between the two would pair a new index with old code.
    """

    _impl_class = _Places

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function)
        self._key = key
        name = f"{self._impl.filename_base}.{key}{'.checked' if config.BOUNDSCHECK else ''}"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own would first import all that compiling needs, SciPy included."""
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a read-only or a full disk only costs the next start its time
            for file in Path(self.cache_path).glob("*.nb[ic]"):
                if self._key not in file.name:
                    file.unlink(missing_ok=True)
            self._save_overload(signature, compiled)
