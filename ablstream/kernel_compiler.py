"""Numba's compiler, without the work that it would do twice.

Numba optimises each function and makes machine code of it, and then does both again within each
caller. Here a kernel and all that it calls are optimised once, together.
"""

import gc
from typing import Any

from numba.core import codegen, compiler
from numba.core.runtime import rtsys


class _Whole(codegen.JITCodeLibrary):
    """A kernel that Python calls."""

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # which only counts references
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not (function.is_declaration or function.name.startswith("_ZN7cpython")):
                # Or a call would go to whichever copy was loaded first, and its sums may differ.
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Part(_Whole):
    """A kernel that another calls. It never runs by itself, so it needs no environment."""

    codegen = property(lambda self: self)

    def set_env(self, *_: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Compiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        kind = _Part if self.state.flags.no_cpython_wrapper else _Whole
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()  # searching its many objects for cycles would take a sixth of the time
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()
