"""What differs between array libraries. None is imported here unless the user has imported it."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Unavailable, describe
from .memory import Memory, from_dlpack, from_interface


class Framework:
    """Any library with DLPack or the CUDA array interface. Subclass it to teach it more."""

    #: If so, its arrays are never poisoned, and are made anew when the inputs change.
    immutable = False
    #: Whether `wait` must follow a call that returns its arrays.
    needs_wait = False

    def owns(self, array: Any) -> bool:
        return True

    def describe(self, array: Any) -> Memory:
        if hasattr(array, "__dlpack__"):
            return from_dlpack(array, not self.immutable)
        interface = array.__cuda_array_interface__
        return from_interface(interface, np.dtype(interface["typestr"]), "cuda:0")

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

    def for_control(self, values: NDArray[np.float64], like: Any) -> Any:
        """The same values in the type of `like`. If this raises, there is no control."""
        return self.for_reference(values, like).astype(like.dtype)

    def poison(self, array: Any, is_argument: Callable[[int], bool]) -> None:
        """Fills a result with NaN, unless its address lies in an argument."""
        memory = self.describe(array)
        if memory.writable and not is_argument(memory.address) and memory.lies_in(memory.order):
            memory.poison()

    def in_float64(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def wait(self, results: Any) -> None:
        """Returns when the results have been computed."""

    def use_stream(self, handle: int | None, device: str) -> None:
        """Launches on this CUDA stream from now on; with None, on its own again."""

    def capture(self, work: Callable[[], None], handle: int) -> Callable[[], object]:
        """Captures `work` on that stream, and returns what replays it."""
        raise Unavailable("only PyTorch's calls can be captured, unless a Framework says how")


class NumPy(Framework):
    def owns(self, array: Any) -> bool:
        return isinstance(array, np.ndarray)

    def describe(self, array: Any) -> Memory:
        return from_interface(array.__array_interface__, array.dtype, "cpu")

    def specimen(self, array: Any) -> Any:
        return np.empty(0, array.dtype)

    def wrap(self, memory: Memory, like: Any) -> Any:
        return memory.view(like.dtype)

    def poison(self, array: Any, is_argument: Callable[[int], bool]) -> None:
        if array.base is None and array.flags.carray and array.dtype.kind == "f":
            array.fill(np.nan)
        else:
            super().poison(array, is_argument)


class Torch(Framework):
    def __init__(self) -> None:
        self.own_stream: Any = None

    @property
    def torch(self) -> Any:
        return sys.modules.get("torch")

    def owns(self, array: Any) -> bool:
        return self.torch is not None and isinstance(array, self.torch.Tensor)

    def describe(self, array: Any) -> Memory:
        return from_dlpack(self.torch.utils.dlpack.to_dlpack(array.detach()), True)

    def specimen(self, array: Any) -> Any:
        return array.new_empty(0, requires_grad=array.requires_grad)

    def wrap(self, memory: Memory, like: Any) -> Any:
        return self.torch.from_dlpack(memory.__dlpack__()).requires_grad_(like.requires_grad)

    def for_reference(self, values: NDArray[Any], like: Any) -> Any:
        return self.torch.from_numpy(values).to(like.device).requires_grad_(like.requires_grad)

    def for_control(self, values: NDArray[np.float64], like: Any) -> Any:
        array = self.torch.from_numpy(values).to(like.device, like.dtype)
        return array.requires_grad_(like.requires_grad)

    def poison(self, array: Any, is_argument: Callable[[int], bool]) -> None:
        # With PyTorch's own threads, each part stays in the cache of the core that writes it.
        is_plain = array.is_cpu and array.is_floating_point() and not array.is_inference()
        if is_plain and array.is_contiguous() and not is_argument(array.data_ptr()):
            array.data.fill_(np.nan)
        else:
            super().poison(array, is_argument)

    def use_stream(self, handle: int | None, device: str) -> None:
        cuda = self.torch.cuda
        if handle is not None:
            self.own_stream = self.own_stream or cuda.current_stream(device)
            cuda.set_stream(cuda.ExternalStream(handle, device))
        elif self.own_stream is not None:
            cuda.set_stream(self.own_stream)
            self.own_stream = None
            cuda.empty_cache()  # It keeps its blocks by stream, and this one is about to end.

    def capture(self, work: Callable[[], None], handle: int) -> Callable[[], object]:
        cuda = self.torch.cuda
        graph = cuda.CUDAGraph()
        try:
            with cuda.graph(graph, stream=cuda.ExternalStream(handle)):
                work()
        except RuntimeError as error:
            raise Unavailable(f"it cannot be captured: {describe(error)}") from error
        replay: Callable[[], object] = graph.replay
        return replay


class Jax(Framework):
    immutable = True
    needs_wait = True

    @property
    def jax(self) -> Any:
        return sys.modules.get("jax")

    def owns(self, array: Any) -> bool:
        return self.jax is not None and isinstance(array, self.jax.Array)

    def describe(self, array: Any) -> Memory:
        return from_dlpack(array.block_until_ready(), False)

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

    def wait(self, results: Any) -> None:
        self.jax.block_until_ready(results)


FRAMEWORKS = [NumPy(), Torch(), Jax(), Framework()]


def register_framework(framework: Framework) -> None:
    """It is asked before those that are built in."""
    FRAMEWORKS.insert(0, framework)


def framework_of(array: Any) -> Framework:
    return next(framework for framework in FRAMEWORKS if framework.owns(array))


def memory_of(array: Any) -> Memory:
    return framework_of(array).describe(array)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds the global generators of Python, NumPy and PyTorch, and puts them back."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            for generator in (torch.default_generator, *torch.cuda.default_generators):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield
