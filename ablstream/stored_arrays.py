"""Models in a snapshot. Numbers are whole, so msgpack and JSON give them back exactly."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any, Self

import msgspec
import numpy as np

from ablstream.arrays import Records
from ablstream.errors import SnapshotError

INLINE = "inline"  # annotates a model whose keys are stored among those of its holder
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Array:
    """Annotates a stored array. Within a model, axes of the same name have the same size.

    Its numbers run from 0 to under `below`, if that is given. Its `key` is by default its name.
    """

    def __init__(
        self, *axes: int | str, dtype: type = np.int32, below: float | None = None, key: str = ""
    ) -> None:
        self.axes, self.dtype, self.below, self.key = axes, dtype, below, key

    def encode(self, name: str, array: Records) -> dict[str, Any]:
        return {self.key or name: {"shape": list(array.shape), "values": array.ravel().tolist()}}

    def decode(self, name: str, data: Any, sizes: dict[str, int]) -> Records:
        """`sizes` holds those of the axes that were seen so far."""
        name = self.key or name
        shape, values = data[name]["shape"], data[name]["values"]
        axes = zip(self.axes, shape, strict=True)
        wanted = [sizes.setdefault(axis, n) if isinstance(axis, str) else axis for axis, n in axes]
        require(shape == wanted and prod(map(int, shape)) == len(values), f"{name} is misshapen")
        array: Records = np.empty(shape, self.dtype)
        # This checks and converts in one pass.
        struct.pack_into(f"{len(values)}{array.dtype.char}", array.ravel().data, 0, *values)
        require(self.below is None or within(array, self.below), f"{name} is out of range")
        return array


class Stored:
    """A dataclass that is stored as a map of its fields: arrays, other models and plain data."""

    def check(self) -> None:
        """Require what the annotations cannot say. Kernels trust all that passes."""

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for name, _, form in self._fields():
            value = getattr(self, name)
            if isinstance(value, Stored):
                data |= value.to_dict() if form is INLINE else {name: value.to_dict()}
            elif form:
                data |= form.encode(name, value)
            else:
                data[name] = msgspec.to_builtins(value, order="deterministic")
        return data

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        values, sizes = dict[str, Any](), dict[str, int]()
        with reading(cls.__name__):
            for name, kind, form in cls._fields():
                if hasattr(kind, "from_dict"):
                    values[name] = kind.from_dict(data if form is INLINE else data[name])
                elif form:
                    values[name] = form.decode(name, data, sizes)
                elif name in data:  # or else it needs a default
                    values[name] = msgspec.convert(data[name], kind)
            model = cls(**values)
            model.check()
        return model

    @classmethod
    def _fields(cls) -> Iterator[tuple[str, Any, Any]]:
        """Each one's name, type and form: None, INLINE, or what encodes and decodes it."""
        for name, kind in cls.__annotations__.items():
            [form] = getattr(kind, "__metadata__", [None])
            yield name, kind.__origin__ if form else kind, form


def within(array: Records, limit: float) -> bool:
    return not array.size or bool(array.min() >= 0 and array.max() < limit)


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise SnapshotError(f"the snapshot is damaged: {fault}")


@contextmanager
def reading(part: str) -> Iterator[None]:
    """Turns what malformed data raises into a SnapshotError."""
    try:
        yield
    except (*_MALFORMED, struct.error, msgspec.ValidationError) as error:
        require(False, f"{part} is malformed ({type(error).__name__}: {error!s:.200})")
