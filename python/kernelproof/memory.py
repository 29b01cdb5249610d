"""Where an array's elements lie, whichever library owns them."""

import ctypes
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import InputError

POISON = 0xFF


def dense_strides(shape: tuple[int, ...], order: tuple[int, ...]) -> tuple[int, ...]:
    """`order` lists the axes from the slowest to the fastest."""
    return tuple(
        math.prod(shape[later] for later in order[order.index(axis) + 1 :])
        for axis in range(len(shape))
    )


def host_bytes(address: int, size: int) -> Any:
    return (ctypes.c_char * size).from_address(address)


@dataclass(frozen=True)
class Memory:
    """A view that owns nothing. It offers DLPack, and on a GPU the CUDA array interface."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    dtype: str  # "f32", "bf16", "i64" and so on.
    itemsize: int
    device: str = "cpu"
    writable: bool = True

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis])))

    def lies_in(self, order: tuple[int, ...]) -> bool:
        """Whether its elements fill their memory, with the axes in that order."""
        dense = dense_strides(self.shape, order)
        return all(
            n == 1 or own == its
            for n, own, its in zip(self.shape, self.strides, dense, strict=True)
        )

    def span(self) -> range:
        """The addresses from its lowest byte to its highest."""
        reach = [
            (n - 1) * stride * self.itemsize
            for n, stride in zip(self.shape, self.strides, strict=True)
        ]
        low = self.address + sum(part for part in reach if part < 0)
        return range(low, low + sum(map(abs, reach)) + self.itemsize)

    def view(self, dtype: Any = None) -> NDArray[Any]:
        """Its elements, or their bits if no type is given. Those on a GPU are copied."""
        span = self.span()
        if self.device == "cpu":
            held = host_bytes(span.start, len(span))
        else:
            held = np.empty(len(span), np.uint8)
            _core.download(self.device, held.ctypes.data, span.start, len(span))
        strides = [stride * self.itemsize for stride in self.strides]
        return np.ndarray(
            self.shape, dtype or f"u{self.itemsize}", held, self.address - span.start, strides
        )

    def widened(self) -> NDArray[np.float64]:
        """A copy, with its axes in the same order in memory."""
        bits = np.ascontiguousarray(self.view().transpose(self.order))
        values = np.empty([self.shape[axis] for axis in self.order], np.float64)
        _core.widen(self.dtype, bits.ctypes.data, self.size, values.ctypes.data)
        return values.transpose(np.argsort(self.order))

    def with_type(self, dtype: str) -> "Memory":
        return replace(self, dtype=dtype, itemsize=_core.element_type(dtype)[1])

    def convert_to(self, target: "Memory") -> None:
        """As `copy_to`, from one float type to another."""
        values = np.ascontiguousarray(self.widened().transpose(target.order))
        bits = np.empty(self.size, f"u{target.itemsize}")
        _core.narrow(values.ctypes.data, self.size, target.dtype, bits.ctypes.data)
        replace(target, address=bits.ctypes.data, device="cpu").copy_to(target)

    def copy_to(self, target: "Memory") -> None:
        """The target has the same shape, and its elements fill their memory."""
        size = self.size * self.itemsize
        if self.device == target.device and self.lies_in(target.order):
            if self.device == "cpu":
                ctypes.memmove(target.address, self.address, size)
            else:
                _core.copy(self.device, target.address, self.address, size)
            return
        bits = np.ascontiguousarray(self.view().transpose(target.order))
        if target.device == "cpu":
            ctypes.memmove(target.address, bits.ctypes.data, size)
        else:
            _core.upload(target.device, target.address, bits.ctypes.data, size)

    def poison(self) -> None:
        if self.device == "cpu":
            ctypes.memset(self.address, POISON, self.size * self.itemsize)
        else:
            _core.fill(self.device, self.address, POISON, self.size * self.itemsize)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self.device == "cpu" else (2, int(self.device.partition(":")[2]))

    def __dlpack__(self, **_: Any) -> object:
        return _core.dlpack_capsule(
            self.address, self.shape, self.strides, self.dtype, *self.__dlpack_device__()
        )

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device == "cpu":
            raise AttributeError("this memory is not on a GPU")
        kind = "b" if self.dtype == "bool" else self.dtype[0] if self.dtype[1:].isdigit() else "V"
        strides = tuple(stride * self.itemsize for stride in self.strides)
        return {
            "version": 3,
            "shape": self.shape,
            "strides": strides,
            "typestr": f"<{kind}{self.itemsize}",
            "data": (self.address, False),
        }


def is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def from_interface(interface: dict[str, Any], dtype: np.dtype[Any], device: str) -> Memory:
    """From NumPy's array interface, or from CUDA's."""
    name, itemsize = _core.element_type("bf16" if dtype == "V2" else dtype.name)
    shape = tuple(interface["shape"])
    steps = interface.get("strides")
    if not dtype.isnative or any(step % itemsize for step in steps or ()):
        raise InputError("an array must be aligned, and in this machine's byte order")
    strides = (
        tuple(step // itemsize for step in steps)
        if steps
        else dense_strides(shape, tuple(range(len(shape))))
    )
    address, read_only = interface["data"]
    return Memory(address, shape, strides, name, itemsize, device, not read_only)


def from_dlpack(array: object, writable: bool) -> Memory:
    address, shape, strides, dtype, device = _core.describe_dlpack(array)
    return Memory(
        address, tuple(shape), tuple(strides), *_core.element_type(dtype), device, writable
    )
