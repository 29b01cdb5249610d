"""How an array maps to one of the engine's buffers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..arrays.memory import Memory, poison
from ..arrays.trees import Leaf

#: Where the engine holds each of some buffers on the host: an address and a type, by name.
Places = Mapping[str, tuple[int, str]]


@dataclass
class Slot(Leaf):
    """One buffer. Its axes lie in the order in which the user's array has them.

    A slice keeps its strides, and its gaps hold poison. An empty array has no buffer.
    """

    name: str
    role: str
    form: Memory
    like: Any = None  # An array of its kind; None for a result.
    is_as_given: bool = False
    key: Any = None  # A result's, in the dict or the named tuple that holds it.
    tolerance: tuple[float, float] | None = None
    coarsest: str | None = None  # The float type that a result may have at worst, if any.

    @property
    def count(self) -> int:
        return math.prod(self.form.enclosing_shape())

    @property
    def traffic(self) -> int:
        """The bytes that a call must read and write. A broadcast's count once."""
        form = self.form
        distinct = math.prod(n for n, step in zip(form.shape, form.strides, strict=True) if step)
        size = min(distinct, len(form.reach())) * form.itemsize
        return 2 * size if self.role == "inout" else size

    def declared(self) -> tuple[Any, ...]:
        # A scale in E8M0 has no sign to change.
        is_as_given = (self.is_as_given or self.form.dtype == "f8e8m0") and self.role != "output"
        shape = self.form.enclosing_shape()
        return self.name, self.role, self.form.dtype, shape, is_as_given, self.tolerance

    def at(self, start: int, device: str = "cpu", dtype: str = "", owner: Any = None) -> Memory:
        """The array in a buffer that begins there."""
        form = self.form.with_type(dtype) if dtype else self.form
        address = start - form.reach().start * form.itemsize
        return replace(form, address=address, device=device, owner=owner)

    def store(self, values: Memory, start: int) -> None:
        """Fills a buffer of the values' type on the host."""
        if not self.form.is_dense:
            poison("cpu", start, self.count * values.itemsize)
        values.copy_to(self.at(start, dtype=values.dtype))

    def copied(self, places: Places, dtype: str) -> Memory:
        """Its values in that type on the host, or zeros if it has no place."""
        size = self.count * _core.element_type(dtype)[1]
        block = _core.unfilled(size)
        if self.name in places:
            address, held_as = places[self.name]
            _core.convert(held_as, address, self.count, dtype, block.address)
        else:
            _core.fill("cpu", block.address, 0, size)
        return self.at(block.address, dtype=dtype, owner=block)

    def widened(self, places: Places) -> NDArray[Any]:
        """Such a copy in float64. Integers stay as they are."""
        form = self.form
        own = np.dtype("f8" if form.is_float else f"{form.dtype[0]}{form.itemsize}")  # "b1": bool.
        memory = self.copied(places, "f64" if form.is_float else form.dtype)
        return memory.view(complex if form.is_complex else own)
