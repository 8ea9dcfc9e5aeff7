"""Short vectors of floats that kernels keep in registers, with `+` and `*` for all items at once.

Numba vectorises only long loops, and the scorer's are a few items each. A vector's width is a
constant multiple of 8. Importing this module imports Numba.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# A vector is held in parts of this width or twice it, as LLVM would break 24 into single floats.
_PART = 8
_FUSE = ["contract"]  # a product and a sum may become one instruction


class _Vector(types.Type):
    def __init__(self, item: Any, width: int) -> None:
        self.part = _PART if width % (2 * _PART) else 2 * _PART
        self.item, self.width, self.parts = item, width, width // self.part
        super().__init__(f"Vector({item}, {width})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        part = ir.VectorType(manager.lookup(vector.item).get_value_type(), vector.part)
        super().__init__(manager, vector, ir.ArrayType(part, vector.parts))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """A row of a contiguous array, read as if its shape were (-1, width)."""
    vector = _Vector(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, vector, *arguments[:2])
        return builder.load(address, align=vector.item.bitwidth // 8)

    return vector(array, types.intp, width), generate


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = _address(context, builder, array, vector, *arguments[:2])
        builder.store(arguments[2], address, align=vector.item.bitwidth // 8)

    return types.void(array, types.intp, vector), generate


@intrinsic(prefer_literal=True)
def full(_: Any, width: Any, number: Any) -> Any:
    """`width` copies of a float."""
    vector = _Vector(number, width.literal_value)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, _parts(context, builder, arguments[1], number, vector))

    return vector(width, number), generate


@intrinsic
def add_up(_: Any, vector: Any) -> Any:
    """The sum of a vector's items."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        part = reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        item = part.type.element
        name = f"llvm.vector.reduce.fadd.v{vector.part}f{vector.item.bitwidth}"
        kind = ir.FunctionType(item, [item, part.type])
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [item(-0.0), part], fastmath=["reassoc"])

    return vector.item(vector), generate


@intrinsic
def above(_: Any, vector: Any, number: Any) -> Any:
    """A bit for each of up to 64 items, from the lowest: whether it exceeds the number."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits, floors = ir.IntType(64)(0), _parts(context, builder, arguments[1], number, vector)
        for place, part in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            flags = builder.fcmp_ordered(">", part, floors[0])
            own = builder.zext(builder.bitcast(flags, ir.IntType(vector.part)), bits.type)
            bits = builder.or_(bits, builder.shl(own, bits.type(place * vector.part)))
        return bits

    return types.uint64(vector, number), generate


def maximum(vector: Any, other: Any) -> Any:
    """The greater of each pair of items."""
    raise TypeError("only a kernel can use vectors")


def _address(context: Any, builder: Any, kind: Any, vector: _Vector, array: Any, row: Any) -> Any:
    if kind.layout != "C" or kind.dtype != vector.item:
        raise TypeError(f"{kind} cannot hold a {vector}")
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        rows = builder.sdiv(array.nitems, row.type(vector.width))
        cgutils.do_boundscheck(context, builder, row, rows)
    first = builder.bitcast(array.data, context.get_value_type(vector).as_pointer())
    return builder.gep(first, [row])


def _parts(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> list[Any]:
    """Of `value`, which is a vector or a number to repeat."""
    if kind == vector:
        return cgutils.unpack_tuple(builder, value)
    empty, index = context.get_value_type(vector).element(ir.Undefined), ir.IntType(32)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.item), index(0))
    zeros = ir.VectorType(index, vector.part)(None)
    return [builder.shuffle_vector(first, empty, zeros)] * vector.parts


def _define(operation: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Between a vector and either another or a number."""

    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Vector) else None

    @lower_builtin(operation, _Vector, _Vector)
    @lower_builtin(operation, _Vector, types.Number)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (
            _parts(context, builder, value, kind, signature.return_type)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        parts = [emit(builder, *pair) for pair in zip(left, right, strict=True)]
        return cgutils.pack_array(builder, parts)


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_define(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(maximum, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
