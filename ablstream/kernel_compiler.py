"""Numba's compiler, without the work that it would do twice.

Numba optimises each function and makes machine code of it, and then does both again within each
caller. Here a kernel and all that it calls are optimised once, together.
"""

import gc
import logging
from contextlib import suppress
from copy import copy
from functools import cache, partial
from itertools import chain
from typing import Any

from llvmlite.binding import NewPassManager, parse_assembly
from llvmlite.ir import GlobalVariable, IntType
from numba import types
from numba.core import codegen, compiler, ir, typed_passes
from numba.core.bytecode import ByteCode, FunctionIdentity
from numba.core.errors import ConstantInferenceError
from numba.core.interpreter import Interpreter
from numba.core.ir_utils import build_definitions
from numba.core.runtime import rtsys
from numba.core.ssa import reconstruct_ssa
from numba.core.targetconfig import ConfigStack
from numba.core.transforms import canonicalize_cfg
from numba.cpython.builtins import cast_int, max_vararg, min_vararg
from numba.extending import intrinsic

from ablstream.kernel_lowering import Lower


class _Whole(codegen.JITCodeLibrary):
    """A kernel that Python calls."""

    _final_module: Any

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
        passes._dispose = partial(NewPassManager._dispose, passes)  # which llvmlite 0.50 misses
        with passes:
            passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        """Keep only machine code and its symbols. No other kernel links to LLVM's form of it."""
        module = self._final_module
        code = self._codegen._tm.emit_object(module)
        symbols = self._codegen._create_empty_module(self.name)
        for each in chain(module.functions, module.global_variables):
            if not each.is_declaration:
                GlobalVariable(symbols, IntType(8), each.name).initializer = IntType(8)(0)
        self._final_module = self._shared_module = parse_assembly(str(symbols))
        self._set_compiled_object(code)
        super()._finalize_final_module()
        self._compiled_object = code  # loading took it, and the cache is yet to save it


class _Part(_Whole):
    """A kernel that another calls. It never runs by itself, so it needs no environment."""

    codegen = property(lambda self: self)

    def set_env(self, *_: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._final_module = self._get_module_for_linking()  # and not a second copy


def _of_several(of_tuple: Any) -> Any:
    return intrinsic(lambda context, *kinds: of_tuple._defn(context, types.Tuple(kinds)))


# Numba wraps each of these in a function, and compiles that for every combination of types.
_BUILT_IN = {"int": cast_int, "min": _of_several(min_vararg), "max": _of_several(max_vararg)}


class _Lowering(typed_passes.NativeLowering):
    lowering_class = Lower


class Compiler(compiler.Compiler):
    """Most of Numba's passes are for what no kernel has: closures, exceptions, allocation."""

    def compile_extra(self, function: Any) -> Any:
        _announce()
        state = self.state
        kind = _Part if state.flags.no_cpython_wrapper else _Whole
        state.library = kind(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        state.func_id, state.lifted = FunctionIdentity.from_function(function), ()
        state.typingctx = _remembering(state.typingctx)
        was_collecting = gc.isenabled()
        gc.disable()  # searching its many objects for cycles would take a sixth of the time
        try:
            with ConfigStack().enter(state.flags.copy()):
                code = state.func_ir = Interpreter(state.func_id).interpret(ByteCode(state.func_id))
                code.blocks = canonicalize_cfg(code.blocks)
                _simplify(code)
                code._definitions = build_definitions(reconstruct_ssa(code).blocks)
                typed_passes.NopythonTypeInference().run_pass(state)
                typed_passes.PreLowerStripPhis()._strip_phi_nodes(code)
                _Lowering().run_pass(state)
                typed_passes.NoPythonBackend().run_pass(state)
            return state.cr
        finally:
            if was_collecting:
                gc.enable()


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this machine. Later runs use the cached code.")


def _simplify(code: Any) -> None:
    """Put in the built-ins that need no compiling, and the constant subscripts."""
    for block in code.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            value = assignment.value
            with suppress(ConstantInferenceError):
                if isinstance(value, ir.Global) and value.name in _BUILT_IN:
                    value.value = _BUILT_IN[value.name]
                elif isinstance(value, ir.Expr) and value.op == "getitem":
                    index = code.infer_constant(value.index)
                    assignment.value = ir.Expr.static_getitem(
                        value.value, index, value.index, value.loc
                    )


@cache
def _remembering(context: Any) -> Any:
    """Numba looks through every form of an operator, at each use and in each round of typing."""
    remembering, known = copy(context), {}

    def resolve(function: Any, kinds: Any, named: Any) -> Any:
        if named or function == "static_getitem":  # which is given a value, and not a type
            return context.resolve_function_type(function, kinds, named)
        if (call := (function, *kinds)) not in known:
            known[call] = context.resolve_function_type(function, kinds, named)
        return known[call]

    remembering.resolve_function_type = resolve
    return remembering
