#!/usr/bin/env python3
"""Checks the Python package with PyTorch and Triton on a GPU. Usage: python_on_gpu.py FOLDER."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import kernelproof as kp
import numpy as np
import torch
import triton
import triton.language as tl

Bench = Callable[..., kp.Run]
Claims = dict[str, bool]
SIDE_STREAM = torch.cuda.Stream()


@triton.jit  # type: ignore[misc]
def rmsnorm_kernel(x, w, y, cols: tl.constexpr):  # type: ignore[no-untyped-def]
    places = tl.program_id(0) * cols + tl.arange(0, cols)
    row = tl.load(x + places).to(tl.float32)
    scale = 1 / tl.sqrt(tl.sum(row * row) / cols + 1e-6)
    tl.store(y + places, row * scale * tl.load(w + tl.arange(0, cols)))


def in_triton(x: Any, w: Any, warps: int) -> Any:
    y = torch.empty_like(x)
    rmsnorm_kernel[(x.shape[0],)](x, w, y, x.shape[1], num_warps=warps)
    return y


def rmsnorm(x: Any, w: Any) -> Any:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6) * w).to(x.dtype)


def synchronizes(x: Any, w: Any) -> Any:
    x[0, 0].item()
    return rmsnorm(x, w)


def on_another_stream(x: Any, w: Any) -> Any:
    with torch.cuda.stream(SIDE_STREAM):
        return rmsnorm(x, w)


def forks(x: Any, w: Any, joins: bool = True) -> Any:
    y = torch.empty_like(x)
    half = len(x) // 2
    SIDE_STREAM.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(SIDE_STREAM):
        y[:half] = rmsnorm(x[:half], w)
    y[half:] = rmsnorm(x[half:], w)
    if joins:
        torch.cuda.current_stream().wait_stream(SIDE_STREAM)
    return y


def on_stream_0(x: Any, w: Any) -> Any:
    """As the usual extension does it."""
    y = torch.zeros_like(x)
    with torch.cuda.stream(torch.cuda.default_stream()):
        rmsnorm_kernel[(x.shape[0],)](x, w, y, x.shape[1])
    return y


def inputs(rows: int, dtype: Any) -> tuple[Any, Any]:
    return torch.randn(rows, 1024, dtype=dtype, device="cuda"), torch.rand(
        1024, dtype=dtype, device="cuda"
    )


def statuses(run: kp.Run) -> set[str]:
    cases = run.summary["cases"].values()
    return {twin["status"] for case in cases for twin in case["twins"].values()}


def check_norms(bench: Bench) -> Claims:
    functions: dict[str, Any] = {
        "eager": rmsnorm,
        "compiled": torch.compile(rmsnorm),
        "triton": kp.Variant(in_triton, axes={"warps": [1, 4]}),
    }
    axes = {"rows": [32, 16384], "dtype": [torch.float32, torch.bfloat16]}
    run = bench("norms", functions, inputs, rmsnorm, axes=axes)
    metrics = [each for case in run.summary["cases"].values() for each in case["variants"].values()]
    return {
        "every right function passes with both twins": run.ok and len(metrics) == 4 * 4 * 2,
        "each has CUPTI's times": all("kernel_busy_us" in each for each in metrics),
    }


def check_odd_functions(bench: Bench) -> Claims:
    functions = {
        "right": rmsnorm,
        "wrong": lambda x, w: rmsnorm(x + 0.01, w),
        "aside": on_another_stream,
        "forks": forks,
        "unjoined": lambda x, w: forks(x, w, joins=False),
        "stream_0": on_stream_0,
        "waits": synchronizes,
        "raises": lambda x, w: 1 / 0,
    }
    run = bench("odd", functions, lambda: inputs(16384, torch.float32), rmsnorm)
    case = run.summary["cases"]["rmsnorm"]
    timed, reasons = case["variants"], {key: it["reason"] for key, it in case["twins"].items()}
    held = torch.randn(1 << 28, device="cuda")  # It raises if a failed capture is left open.
    reserved = torch.cuda.memory_reserved()
    del held
    torch.cuda.empty_cache()
    return {
        "a wrong function has no time": "wrong_stream" not in timed,
        "work on another stream has no graph": "aside_graph" not in timed,
        "a fork's replays are matched to its graph": bool(
            case["graphs"].get("forks_graph", {}).get("critical_path_us")
        ),
        "a branch that is not joined fails": "never joined" in reasons["unjoined_graph"],
        "stream 0 is named": "stream 0" in reasons["stream_0_stream"] + reasons["stream_0_graph"],
        "a function that synchronises has a stream twin only": "waits_stream" in timed
        and "waits_graph" not in timed,
        "a last variant that raises leaves the others on the timed stream": all(
            case["throughput"].get(twin, {}).get("gb_per_s") and twin not in case["impossible"]
            for twin in ("right_stream", "right_graph")
        ),
        "the caller's stream is back": torch.cuda.current_stream() == torch.cuda.default_stream(),
        "the cache can be emptied after a failed capture": torch.cuda.memory_reserved() < reserved,
    }


def check_products(bench: Bench) -> Claims:
    # This mode frees cuBLAS's workspaces, after the first variant's graph has been captured.
    frees = torch.compile(lambda a, b: (a @ b).add(0), mode="reduce-overhead")
    functions = {"eager": torch.mm, "frees": frees}
    matmul = bench(
        "matmul", functions, lambda: tuple(torch.randn(2, 1024, 1024).cuda().half()), torch.mm
    )
    case = matmul.summary["cases"]["mm"]
    layer = torch.nn.Conv2d(64, 64, 3).cuda()
    convolution = bench("convolution", layer, lambda: torch.randn(8, 64, 56, 56).cuda(), layer)
    settings = convolution.summary["cases"]["Conv2d"]["framework_settings"]
    return {
        "a matmul's graph outlives the workspaces": matmul.ok and "eager_graph" in case["variants"],
        "its FLOPs are counted": case["problem"]["flops"] == 2 * 1024**3,
        "its result is in its peak": case["memory"]["eager_stream"]["peak_bytes"] >= 2 << 20,
        "a float32 convolution passes with cuDNN's default": statuses(convolution) == {"pass"},
        "that default is stored": settings.get("torch.backends.cudnn.allow_tf32") == "True",
    }


def check_other_libraries(bench: Bench) -> Claims:
    """Each one that is installed."""
    claims = {}
    if find_spec("cupy"):
        import cupy

        run = bench("cupy", cupy.sin, lambda: cupy.asarray(np.random.randn(4096)), cupy.sin)
        claims["CuPy's functions take the reference's arrays"] = run.ok
    if find_spec("numba") and find_spec("numba_cuda"):
        from numba import cuda

        def double(x: Any, y: Any) -> None:
            y[cuda.grid(1)] = 2 * x[cuda.grid(1)]

        def arrays() -> tuple[Any, Any]:
            return cuda.to_device(np.random.randn(4096)), kp.out(cuda.device_array(4096))

        run = bench("numba", {"double": cuda.jit(double)[16, 256]}, arrays, lambda x: 2 * x)
        claims["a numba kernel takes the buffers"] = run.ok
    return claims


def main(folder: Path) -> int:
    def bench(name: str, *arguments: Any, **more: Any) -> kp.Run:
        run = kp.bench(*arguments, **more, out=folder / f"python-{name}", tensors="hashes")
        print(run)
        return run

    all_hold = True
    for check in (check_odd_functions, check_products, check_norms, check_other_libraries):
        for claim, holds in check(bench).items():
            print("ok    " if holds else "FAILED", claim, flush=True)
            all_hold &= holds
    return int(not all_hold)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
