"""From a kernel's typed code to LLVM's, in far fewer instructions than Numba would write.

Numba copies every variable, and every array at each use, through the stack, and leaves it to LLVM
to undo that. Kernels count no references, so a value can simply be used where it is.
"""

from collections import Counter
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering
from numba.np.arrayobj import fix_integer_index, load_item, store_item


class Lower(lowering.Lower):
    def init(self) -> None:
        assignments = (
            each for block in self.blocks.values() for each in block.find_insts(ir.Assign)
        )
        self._assignments = Counter(each.target.name for each in assignments)
        self._values: dict[str, Any] = {}

    def pre_block(self, block: Any) -> None:
        pass

    def lower_block(self, block: Any) -> None:
        for instruction in block.body:
            self.loc = instruction.loc
            if isinstance(instruction, ir.Assign):
                name = instruction.target.name
                self.storevar(self.lower_assign(self.typeof(name), instruction), name)
            else:
                self.lower_inst(instruction)

    def getvar(self, name: str) -> Any:
        if name not in self.varmap:
            kind = self.context.get_value_type(self.typeof(name))
            self.varmap[name] = cgutils.alloca_once(self.builder, kind)
        return self.varmap[name]

    def loadvar(self, name: str) -> Any:
        return self._values[name] if name in self._values else self.builder.load(self.getvar(name))

    def storevar(self, value: Any, name: str) -> None:
        """In SSA form, a variable's only assignment comes before its uses on every path."""
        if self._assignments[name] == 1 and name not in self.varmap:
            self._values[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def lower_binop(self, result: Any, expression: Any, operator: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        if not all(isinstance(kind, types.Number) for kind in signature.args):
            return super().lower_binop(result, expression, operator)
        operands = list(map(self._cast, (expression.lhs, expression.rhs), signature.args))
        value = self.context.get_function(operator, signature)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(
        self, result: Any, expression: Any, array: Any, index: Any, signature: Any
    ) -> Any:
        if (address := self._address(array, index, signature)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        value = load_item(self.context, self.builder, signature.args[0], address)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._address(array, index, signature)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind = signature.args[0]
        return store_item(self.context, self.builder, kind, self._cast(value, kind.dtype), address)

    def _cast(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _address(self, array: Any, index: Any, signature: Any) -> Any:
        """Of one item of an array. None for any other subscript."""
        context, builder, (kind, subscript, *_) = self.context, self.builder, signature.args
        is_tuple = isinstance(subscript, types.BaseTuple)
        kinds = tuple(subscript) if is_tuple else (subscript,)
        if not isinstance(kind, types.Array) or len(kinds) != kind.ndim:
            return None
        if not all(isinstance(each, types.Integer) for each in kinds):
            return None
        model, value = context.data_model_manager[kind], self.loadvar(array.name)
        shape = cgutils.unpack_tuple(builder, model.get(builder, value, "shape"))
        strides = (
            []
            if kind.is_contig
            else cgutils.unpack_tuple(builder, model.get(builder, value, "strides"))
        )
        place = self._cast(index, subscript)
        places = cgutils.unpack_tuple(builder, place) if is_tuple else [place]
        places = [
            fix_integer_index(context, builder, *each)
            for each in zip(kinds, places, shape, strict=True)
        ]
        data, checked = model.get(builder, value, "data"), context.enable_boundscheck
        return cgutils.get_item_pointer2(
            context, builder, data, shape, strides, kind.layout, places, boundscheck=checked
        )
