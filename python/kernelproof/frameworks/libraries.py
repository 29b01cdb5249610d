"""NumPy, JAX, CuPy and numba. Only NumPy is imported here; the others are the user's."""

import contextlib
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays.memory import Memory, from_interface, poison
from .base import Framework, is_only_in


class NumPy(Framework):
    def owns(self, array: Any) -> bool:
        return isinstance(array, np.ndarray)

    def is_plain(self, array: Any) -> bool:
        return type(array) is np.ndarray

    def settle(self, array: Any) -> Any:
        return array if self.is_plain(array) else np.asarray(array[...])

    def describe(self, array: Any) -> Memory:
        return from_interface(array.__array_interface__, array.dtype, "cpu")

    def specimen(self, array: Any) -> Any:
        return np.empty(0, array.dtype)

    def wrap(self, memory: Memory, like: Any) -> Any:
        return memory.view(like.dtype)

    def block_of(self, array: Any) -> Any:
        return self.block_of(array.base) if isinstance(array.base, np.ndarray) else array

    def allocated(self, block: Any) -> bool:
        return block.flags.owndata and not block.dtype.hasobject

    def is_free(self, box: list[Any]) -> bool:
        return is_only_in(box) and self.allocated(box[0])

    def poison(self, block: Any) -> None:
        if block.dtype.char in "efd" and block.flags.writeable:
            block.fill(np.nan)
        else:
            poison("cpu", block.ctypes.data, block.nbytes)

    def peak_bytes(self, call: Callable[[], None]) -> int | None:
        if tracemalloc.is_tracing():
            return None
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


class Jax(Framework):
    immutable = True
    has_arithmetic = True

    @property
    def jax(self) -> Any:
        return sys.modules.get("jax")

    def owns(self, array: Any) -> bool:
        return self.jax is not None and isinstance(array, self.jax.Array)

    def wait(self, array: Any) -> None:
        array.block_until_ready()

    def settle(self, array: Any) -> Any:
        return array

    def specimen(self, array: Any) -> Any:
        return self.jax.numpy.empty(0, array.dtype)

    def for_reference(self, values: NDArray[Any], like: Any) -> Any:
        return self.jax.numpy.asarray(values)

    @contextlib.contextmanager
    def in_float64(self) -> Iterator[None]:
        before = self.jax.config.jax_enable_x64
        self.jax.config.update("jax_enable_x64", True)
        try:
            yield
        finally:
            self.jax.config.update("jax_enable_x64", before)


class CuPy(Framework):
    has_arithmetic = True

    @property
    def cupy(self) -> Any:
        return sys.modules.get("cupy")

    def owns(self, array: Any) -> bool:
        return self.cupy is not None and isinstance(array, self.cupy.ndarray)

    def is_plain(self, array: Any) -> bool:
        return type(array) is self.cupy.ndarray

    def specimen(self, array: Any) -> Any:
        with array.device:
            return self.cupy.empty(0, array.dtype)

    def wrap(self, memory: Memory, like: Any) -> Any:
        with like.device:
            return self.cupy.asarray(memory)

    def for_reference(self, values: NDArray[Any], like: Any) -> Any:
        with like.device:
            return self.cupy.asarray(values)


class Numba(Framework):
    """Its arrays have no arithmetic, so a reference gets NumPy's."""

    @property
    def cuda(self) -> Any:
        return sys.modules.get("numba.cuda")

    def owns(self, array: Any) -> bool:
        return self.cuda is not None and getattr(array, "__cuda_ndarray__", False)

    def is_plain(self, array: Any) -> bool:
        return str(type(array).__module__).startswith("numba")

    def specimen(self, array: Any) -> Any:
        return self.cuda.device_array(0, array.dtype)

    def wrap(self, memory: Memory, like: Any) -> Any:
        return self.cuda.as_cuda_array(memory)
