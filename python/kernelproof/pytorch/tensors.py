"""PyTorch's tensors."""

import sys
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from ..arrays.memory import POISON, Memory, laid_out, poison
from ..errors import InputError
from ..frameworks.base import Framework, is_only_in
from .counts import peak_bytes
from .graphs import capture


class Torch(Framework):
    has_arithmetic = True

    def __init__(self) -> None:
        self.own_stream: Any = None

    @property
    def torch(self) -> Any:
        return sys.modules.get("torch")

    def owns(self, array: Any) -> bool:
        torch = sys.modules.get("torch")
        return torch is not None and isinstance(array, torch.Tensor)

    def is_plain(self, array: Any) -> bool:
        return type(array) is self.torch.Tensor and not (array.is_conj() or array.is_neg())

    def settle(self, array: Any) -> Any:
        torch = sys.modules["torch"]
        if type(array) is not torch.Tensor:  # It may compute itself now, and has no later chance.
            array = array.detach()
            if torch._C._dispatch_keys(array).has(torch._C.DispatchKey.Python):
                array = torch.empty(array.shape, dtype=array.dtype, device=array.device).copy_(
                    array
                )
            with torch._C.DisableTorchFunctionSubclass():
                array = torch.Tensor.as_subclass(array, torch.Tensor)
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def describe(self, array: Any) -> Memory:
        if array.layout != self.torch.strided or array.is_nested:
            kind = "nested" if array.is_nested else array.layout
            raise InputError(f"a tensor is {kind}, but only dense ones can be judged")
        if array.is_conj() or array.is_neg():
            raise InputError("a tensor's conjugation or negation was put off until after the call")
        address = self.torch.Tensor.data_ptr(array)
        if array.device.type not in ("cpu", "cuda") or (not address and array.numel()):
            raise InputError("a tensor has no memory on the CPU or on a CUDA device")
        dtype = str(array.dtype).removeprefix("torch.")
        return laid_out(address, array.shape, array.stride(), dtype, str(array.device))

    def specimen(self, array: Any) -> Any:
        return array.new_empty(0, requires_grad=array.requires_grad)

    def wrap(self, memory: Memory, like: Any) -> Any:
        if memory.size == 0:
            return like.new_empty(memory.own_layout()[0], requires_grad=like.requires_grad)
        array = self.torch.from_dlpack(memory.__dlpack__())
        return array.requires_grad_(like.requires_grad and memory.is_float)

    def for_reference(self, values: NDArray[Any], like: Any) -> Any:
        array = self.torch.from_numpy(values).to(like.device)
        return array.requires_grad_(like.requires_grad and values.dtype.kind in "fc")

    def for_control(self, copy: Memory, like: Any) -> Any:
        return self.wrap(copy, like).detach().to(like.device).requires_grad_(like.requires_grad)

    def block_of(self, array: Any) -> Any:
        return array.untyped_storage() if array.layout == self.torch.strided else None

    def allocated(self, block: Any) -> bool:
        # One that cannot be resized is shared with NumPy, or borrowed from DLPack or from a file.
        return block is not None and block.resizable()

    def is_free(self, box: list[Any]) -> bool:
        return (
            self.allocated(box[0])
            and is_only_in(box)
            and self.torch._C._storage_Use_Count(box[0]._cdata) == 1
            and box[0].data_ptr() != 0
            and not (box[0].device.type == "cpu" and box[0].is_shared())
        )

    def poison(self, block: Any) -> None:
        if block.device.type == "cpu":
            block.fill_(POISON)  # Each of PyTorch's threads keeps its part in its core's cache.
        else:
            poison(str(block.device), block.data_ptr(), block.nbytes())

    def forget_inputs(self) -> None:
        self.torch.clear_autocast_cache()

    def peak_bytes(self, call: Callable[[], None]) -> int | None:
        return peak_bytes(self.torch, call)

    def use_stream(self, handle: int | None, device: str) -> None:
        cuda = self.torch.cuda
        if handle is not None:
            self.own_stream = self.own_stream or cuda.current_stream(device)
            cuda.set_stream(
                cuda.ExternalStream(handle, device) if handle else cuda.default_stream(device)
            )
        elif self.own_stream is not None:
            cuda.set_stream(self.own_stream)
            self.own_stream = None
            self.torch._C._cuda_clearCublasWorkspaces()
            cuda.empty_cache()  # Both are kept by stream, and this one is about to end.

    def capture(self, work: Callable[[], None], handle: int) -> Callable[[], object]:
        return capture(self.torch, work)
