"""Where an array's elements lie, whichever library owns them."""

import ctypes
import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import InputError

POISON = 0xFF
COMPLEX_PARTS = {"complex32": "f16", "complex64": "f32", "complex128": "f64"}
#: An address, the type there, and the device.
Place = tuple[int, str, str]


def dense_strides(shape: tuple[int, ...], order: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """`order` lists the axes from the slowest to the fastest."""
    order = order or tuple(range(len(shape)))
    return tuple(
        math.prod(shape[later] for later in order[order.index(axis) + 1 :])
        for axis in range(len(shape))
    )


@dataclass(frozen=True)
class Memory:
    """A view, which offers DLPack and on a GPU the CUDA array interface."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    dtype: str  # "f32", "bf16", "i64" and so on.
    itemsize: int
    device: str = "cpu"
    is_complex: bool = False  # Then its last axis holds the real and the imaginary part.
    owner: Any = field(default=None, compare=False, repr=False)  # Its arrays keep this alive.

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def place(self) -> Place:
        return self.address, self.dtype, self.device

    @property
    def is_float(self) -> bool:
        return _core.fraction_bits(self.dtype) is not None

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis])))

    @property
    def is_dense(self) -> bool:
        return self.lies_in(self.order)

    def __str__(self) -> str:
        shape = self.shape[:-1] if self.is_complex else self.shape
        return (
            f"{'x'.join(map(str, shape)) or 'a scalar'} {'complex ' * self.is_complex}{self.dtype}"
        )

    def lies_in(self, order: tuple[int, ...]) -> bool:
        """Whether its elements fill their memory, with the axes in that order."""
        dense = dense_strides(self.shape, order)
        return self.size == 0 or all(
            n == 1 or own == its
            for n, own, its in zip(self.shape, self.strides, dense, strict=True)
        )

    def reach(self) -> range:
        """From its lowest element to its highest, counted from the one at `address`."""
        moves = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        low = sum(move for move in moves if move < 0)
        return range(low, low + sum(map(abs, moves)) + 1) if self.size else range(0)

    def enclosing_shape(self) -> list[int]:
        """Of a dense array that holds it, in which a slice keeps its indices if it can."""
        if self.is_dense:
            return [self.shape[axis] for axis in self.order] or [1]
        axes = [axis for axis in self.order if self.shape[axis] > 1 and self.strides[axis]]
        steps = [abs(self.strides[axis]) for axis in axes]
        extents = [divmod(outer, inner) for outer, inner in pairwise(steps)]
        if not axes or any(
            left or n < self.shape[axis] for (n, left), axis in zip(extents, axes[1:], strict=True)
        ):
            return [len(self.reach())]
        return [self.shape[axes[0]], *(n for n, _ in extents), *steps[-1:] * (steps[-1] > 1)]

    def own_layout(self) -> tuple[tuple[int, ...], tuple[int, ...], int]:
        """Its shape, strides and element size where a complex number is one element."""
        if not self.is_complex:
            return self.shape, self.strides, self.itemsize
        return self.shape[:-1], tuple(step // 2 for step in self.strides[:-1]), 2 * self.itemsize

    def view(self, dtype: Any = None) -> NDArray[Any]:
        """Its elements, or their bits if no type is given. Those on a GPU are copied."""
        reach = self.reach()
        start, size = self.address + reach.start * self.itemsize, len(reach) * self.itemsize
        held: Any
        if self.device == "cpu":
            held = (ctypes.c_char * size).from_address(start)
            held.owner = self.owner
        else:
            held = np.empty(size, np.uint8)
            _core.copy("cpu", held.ctypes.data, self.device, start, size)
        shape, strides, itemsize = replace(
            self, is_complex=self.is_complex and dtype is not None
        ).own_layout()
        steps = [stride * itemsize for stride in strides]
        return np.ndarray(shape, dtype or f"u{itemsize}", held, self.address - start, steps)

    def with_type(self, dtype: str) -> "Memory":
        return replace(self, dtype=dtype, itemsize=_core.element_type(dtype)[1])

    def is_as_in(self, target: "Memory") -> bool:
        """Whether its bytes are those that `copy_to` would leave there, in whole words."""
        is_same_kind = (self.device, self.dtype) == (target.device, target.dtype)
        has_whole_words = not (self.address % 4 or self.size * self.itemsize % 4)
        return is_same_kind and has_whole_words and target.is_dense and self.lies_in(target.order)

    def laid_out_as(self, target: "Memory") -> "Memory":
        """Itself or a copy, with the dense target's order of axes."""
        if self.lies_in(target.order):
            return self
        block, device = _core.unfilled(self.size * self.itemsize, self.device)
        copy = replace(
            target.with_type(self.dtype), address=block.address, device=device, owner=block
        )
        self.copy_to(copy)
        return copy

    def copy_to(self, target: "Memory") -> None:
        """The target has the same shape. It is dense if it has another type, or if it is on a GPU
        and this is not."""
        is_alike = target.is_dense and self.lies_in(target.order)
        if is_alike or self.dtype != target.dtype or target.device not in ("cpu", self.device):
            source = self.laid_out_as(target)
            _core.convert(target.place, source.place, self.size)
        elif target.device == "cpu":
            np.copyto(target.view(), self.view())
        else:
            ends = target.address, target.strides, self.address, self.strides
            _core.copy_strided(self.device, *ends, self.shape, self.itemsize)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self.device == "cpu" else (2, int(self.device.partition(":")[2]))

    def __dlpack__(self, **_: Any) -> object:
        shape, strides, _size = self.own_layout()
        place = self.__dlpack_device__()
        return _core.dlpack_capsule(
            self.address, shape, strides, self.dtype, self.is_complex, *place, self
        )

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device == "cpu":
            raise AttributeError("this memory is not on a GPU")
        kind = "b" if self.dtype == "bool" else self.dtype[0] if self.dtype[1:].isdigit() else "V"
        shape, strides, itemsize = self.own_layout()
        return {
            "version": 3,
            "shape": shape,
            "strides": tuple(stride * itemsize for stride in strides),
            "typestr": f"<{'c' if self.is_complex else kind}{itemsize}",
            "data": (self.address, False),
        }


def poison(device: str, address: int, size: int) -> None:
    _core.fill(device, address, POISON, size)


def is_array(value: object) -> bool:
    kind = type(value)
    return hasattr(kind, "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def laid_out(address: int, shape: Any, strides: Any, type_name: str, device: str) -> Memory:
    """The type may have NumPy's or PyTorch's name."""
    part = COMPLEX_PARTS.get(type_name)
    if part:
        shape, strides = (*shape, 2), (*(2 * stride for stride in strides), 1)
    dtype, itemsize = _core.element_type(part or type_name)
    return Memory(address, tuple(shape), tuple(strides), dtype, itemsize, device, bool(part))


def from_interface(interface: dict[str, Any], dtype: np.dtype[Any], device: str) -> Memory:
    """From NumPy's array interface, or from CUDA's."""
    shape, steps = tuple(interface["shape"]), interface.get("strides")
    if not dtype.isnative or any(step % dtype.itemsize for step in steps or ()):
        raise InputError("an array must be aligned, and in this machine's byte order")
    strides = [step // dtype.itemsize for step in steps] if steps else dense_strides(shape)
    name = "bf16" if dtype == "V2" else dtype.name
    return laid_out(interface["data"][0], shape, strides, name, device)


def from_dlpack(array: object) -> Memory:
    address, shape, strides, dtype, is_complex, device, export = _core.describe_dlpack(array)
    name = f"complex{2 * int(dtype[1:])}" if is_complex else dtype
    return replace(laid_out(address, shape, strides, name, device), owner=export)
