"""How an array maps to one of the engine's buffers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .. import _core
from ..arrays.memory import Memory, Place, poison
from ..arrays.trees import Leaf

#: Where the engine holds each of some buffers, by name.
Places = Mapping[str, Place]
#: A buffer's place, and what keeps that memory alive.
Held = tuple[Place, Any]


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

    def unfilled(self, dtype: str, device: str) -> Held:
        """A buffer on that device, or on the host if it is small or finds no room."""
        block, device = _core.unfilled(self.count * _core.element_type(dtype)[1], device)
        return (block.address, dtype, device), block

    def stored(self, values: Memory, device: str) -> Held:
        """The values in a buffer of their type, which is on that device only if they are."""
        held = self.unfilled(values.dtype, device if values.device == device else "cpu")
        start, dtype, device = held[0]
        if not self.form.is_dense:
            poison(device, start, self.count * values.itemsize)
        values.copy_to(self.at(start, device, dtype))
        return held

    def copied(self, places: Places, dtype: str, device: str) -> Memory:
        """Its values in that type, or zeros if it has no place."""
        place, block = self.unfilled(dtype, device)
        copy = self.at(block.address, place[2], dtype, block)
        if self.name in places:
            _core.convert(place, places[self.name], self.count)
        else:
            _core.fill(copy.device, block.address, 0, self.count * copy.itemsize)
        return copy
