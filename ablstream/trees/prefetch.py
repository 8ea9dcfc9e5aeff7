"""A hint to the processor, for kernels that know where they will look next."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_READ, _KEEP_CLOSE, _DATA = 0, 3, 1  # the arguments of llvm.prefetch


@intrinsic
def prefetch(_: Any, array_type: Any, index_type: Any) -> Any:
    """`prefetch(array, index)` starts to load that item into the cache. It can never fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(array_type)(context, builder, arguments[0])
        item = cgutils.get_item_pointer(
            context, builder, array_type, array, arguments[1:], wraparound=True
        )
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(item, cgutils.voidptr_t)
        builder.call(hint, [address, word(_READ), word(_KEEP_CLOSE), word(_DATA)])

    return types.void(array_type, types.intp), generate
