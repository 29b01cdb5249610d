"""What kernelproof needs to know of an array library."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..arrays.memory import Memory, from_dlpack, from_interface
from ..errors import Unavailable


def is_only_in(box: list[Any]) -> bool:
    """Whether nothing but this list refers to its item."""
    return sys.getrefcount(box[0]) == 2


class Framework:
    """Any library with DLPack or the CUDA array interface. Subclass it to teach it more."""

    #: If so, its arrays are made anew when the inputs change.
    immutable = False
    #: If so, a reference gets its arrays on their GPU, by `wrap`. Otherwise they pass the host.
    has_arithmetic = False

    def owns(self, array: Any) -> bool:
        return True

    def wait(self, array: Any) -> None:
        """Returns when the array has been computed. It is part of each timed call."""

    def is_plain(self, array: Any) -> bool:
        """Whether arrays of its type need neither `wait` nor `settle`."""
        return False

    def settle(self, array: Any) -> Any:
        """The array with no work put off, as an export may. It is part of each timed call."""
        return array if self.is_plain(array) else self.describe(array)

    def describe(self, array: Any) -> Memory:
        if isinstance(array, Memory):
            return array
        if hasattr(array, "__dlpack__"):
            memory = from_dlpack(array)
        else:
            interface = array.__cuda_array_interface__
            address = interface["data"][0]
            device = f"cuda:{_core.cuda_device_of(address) if address else 0}"
            memory = from_interface(interface, np.dtype(interface["typestr"]), device)
        return replace(memory, owner=(array, memory.owner))

    def specimen(self, array: Any) -> Any:
        """An array of the same kind, type and device, which is kept in its place as `like`."""
        return array

    def wrap(self, memory: Memory, like: Any) -> Any:
        """An array of the same kind as `like`, over that memory and without a copy."""
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(memory)
        home = sys.modules[type(like).__module__.partition(".")[0]]
        return home.from_dlpack(memory) if hasattr(home, "from_dlpack") else memory

    def for_reference(self, values: NDArray[Any], like: Any) -> Any:
        return values

    def for_control(self, copy: Memory, like: Any) -> Any:
        """The same from a copy on the host in the type of `like`. If it raises, there is none."""
        return self.for_reference(copy.view(like.dtype), like)

    def in_float64(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def block_of(self, array: Any) -> Any:
        """What owns the array's memory."""
        return array

    def allocated(self, block: Any) -> bool:
        """Whether this library is known to have allocated it."""
        return False

    def is_free(self, box: list[Any]) -> bool:
        """Whether the block in this list is sure to be freed with it. Only then is it poisoned."""
        return False

    def poison(self, block: Any) -> None:
        raise NotImplementedError

    def forget_inputs(self) -> None:
        """The arguments were written without the library's knowledge."""

    def peak_bytes(self, call: Callable[[], None]) -> int | None:
        """The most that the call has allocated at one time; None if that cannot be told."""
        return None

    def use_stream(self, handle: int | None, device: str) -> None:
        """Launches on this CUDA stream from now on; with None, on its own again."""

    def capture(self, work: Callable[[], None], handle: int) -> Callable[[], object]:
        """Captures `work` on that stream, and returns what replays it."""
        raise Unavailable("only PyTorch's calls can be captured, unless a Framework says how")
