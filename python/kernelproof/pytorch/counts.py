"""What a call computes and allocates, as PyTorch sees it."""

import contextlib
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from ..arrays.trees import leaves

INDEXES = re.compile("slice|select|index|embedding|gather|narrow")
HAS_PRODUCTS = re.compile(
    r"mm_?\.|rnn|attention|\._trilinear|conv[_o]|cdist|fft|linalg_(?!vector_norm)"
)


@dataclass
class Work:
    flops: int = 0  # Of matrix products and convolutions, as is usual.
    is_whole: bool = True  # Or else an operator with no formula may have done more.
    read: set[int] = field(default_factory=set)  # The id of each argument of an operator.
    read_whole: set[int] = field(default_factory=set)  # Without those that are only indexed.


def convolution_backward(dy: Any, x: Any, weight: Any, *more: Any, **_: Any) -> int:
    """PyTorch's formula forgets the groups."""
    is_transposed, wanted = more[4], more[7]
    return int(
        2 * (x if is_transposed else dy).numel() * weight.shape[1:].numel() * sum(wanted[:2])
    )


@contextlib.contextmanager
def counting(torch: Any, work: Work) -> Iterator[None]:
    """PyTorch's own counter misses the CPU's attention, and its hooks break `autograd.grad`."""
    from torch.overrides import BaseTorchFunctionMode
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils.flop_counter import flop_registry

    aten = torch.ops.aten
    formulas = flop_registry | {
        aten._scaled_dot_product_flash_attention_for_cpu: flop_registry[
            aten._scaled_dot_product_flash_attention
        ],
        aten._scaled_dot_product_flash_attention_for_cpu_backward: flop_registry[
            aten._scaled_dot_product_flash_attention_backward
        ],
        aten.convolution_backward: convolution_backward,
        aten.addmm_: flop_registry[aten.addmm],
        aten.baddbmm_: flop_registry[aten.baddbmm],
        aten.mv: lambda matrix, *_, **__: 2 * matrix.numel(),
        aten.dot: lambda vector, *_, **__: 2 * vector.numel(),
        aten.addmv: lambda _, matrix, *__, **___: 2 * matrix.numel(),
    }

    class Counter(TorchDispatchMode):  # type: ignore[misc]
        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return False  # Importing the compiler takes seconds.

        def __torch_dispatch__(
            self, op: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            kwargs, packet = kwargs or {}, op.overloadpacket
            given = {id(leaf) for _, leaf in leaves(args)}
            work.read |= given
            work.read_whole |= set() if INDEXES.search(str(op)) else given
            if packet not in formulas and torch.is_inference_mode_enabled():
                with self:  # There, `linear` and its like arrive whole.
                    if (result := op.decompose(*args, **kwargs)) is not NotImplemented:
                        return result
            result = op(*args, **kwargs)
            if packet in formulas:
                flops = formulas[packet](*args, **kwargs, out_val=result)
                work.flops += flops * (4 if args[0].is_complex() else 1)
            elif op.namespace not in ("aten", "prim", "profiler") or HAS_PRODUCTS.search(str(op)):
                work.is_whole = False
            return result

    # Under any function mode, a transformer's layers do without their fused operators.
    with BaseTorchFunctionMode(), Counter():
        yield


def peak_bytes(torch: Any, call: Callable[[], None]) -> int | None:
    """The older profiler prints nothing, starts no CUPTI and resets none of the user's counters."""
    autograd = torch.autograd
    if autograd._profiler_enabled() or not hasattr(autograd, "_enable_profiler_legacy"):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        config = autograd.profiler_legacy.profile(profile_memory=True).config()
    autograd._enable_profiler_legacy(config)
    try:
        call()
    finally:
        events = [event for thread in autograd._disable_profiler_legacy() for event in thread]
    changes = [event for event in events if event.kind() == "memory_alloc"]
    changes.sort(key=lambda event: events[0].cpu_elapsed_us(event))
    on_gpu = [event.cuda_memory_usage() for event in changes]
    sizes = on_gpu if any(on_gpu) else [event.cpu_memory_usage() for event in changes]
    return int(max(accumulate(sizes, initial=0)))
