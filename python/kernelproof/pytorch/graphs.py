"""Captures a CUDA graph through PyTorch, and leaves PyTorch usable if that fails."""

import contextlib
from collections.abc import Callable
from typing import Any

from ..errors import Unavailable, describe


def recover(torch: Any, pool: Any) -> None:
    """A `capture_end` that throws leaves the allocator and the generator in their capture."""
    for release in (torch._C._cuda_endAllocateToPool, torch._C._cuda_releasePool):
        with contextlib.suppress(RuntimeError):  # Later versions do this themselves.
            release(torch.cuda.current_device(), pool)
    trivial = torch.cuda.CUDAGraph()
    trivial.capture_begin()
    torch.zeros(1, device="cuda")
    trivial.capture_end()


def capture(torch: Any, work: Callable[[], None]) -> Callable[[], object]:
    """On the current stream."""
    graph, pool = torch.cuda.CUDAGraph(), torch.cuda.graph_pool_handle()
    errors: list[RuntimeError] = []
    torch.cuda.synchronize()
    # A workspace from outside the graph's pool could be freed while the graph still uses it.
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()
    graph.capture_begin(pool)
    try:
        work()
    except RuntimeError as error:
        errors.append(error)
    finally:
        try:
            graph.capture_end()
        except RuntimeError as error:
            errors.append(error)
            recover(torch, pool)
        torch._C._cuda_clearCublasWorkspaces()
    if errors:
        raise Unavailable(f"it cannot be captured: {describe(errors[0])}") from errors[0]
    replay: Callable[[], object] = graph.replay
    return replay
