#!/usr/bin/env python3
"""Checks the Python package with PyTorch and Triton on a GPU. Usage: python_on_gpu.py FOLDER."""

import sys
from pathlib import Path
from typing import Any

import kernelproof as kp
import torch
import triton
import triton.language as tl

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


def inputs(rows: int, dtype: Any) -> tuple[Any, Any]:
    return torch.randn(rows, 1024, dtype=dtype, device="cuda"), torch.rand(
        1024, dtype=dtype, device="cuda"
    )


def main(folder: Path) -> int:
    functions: dict[str, Any] = {
        "eager": rmsnorm,
        "compiled": torch.compile(rmsnorm),
        "triton": kp.Variant(in_triton, axes={"warps": [1, 4]}),
    }
    run = kp.bench(
        functions,
        inputs,
        rmsnorm,
        axes={"rows": [32, 16384], "dtype": [torch.float32, torch.bfloat16]},
        out=folder / "python",
        tensors="hashes",
    )
    print(run)
    metrics = [each for case in run.summary["cases"].values() for each in case["variants"].values()]
    functions = {
        "wrong": lambda x, w: rmsnorm(x + 0.01, w),
        "aside": on_another_stream,
        "waits": synchronizes,
    }
    odd = kp.bench(
        functions,
        lambda: inputs(32, torch.float32),
        rmsnorm,
        out=folder / "python-odd",
        tensors="hashes",
    )
    print(odd)
    timed = list(odd.summary["cases"]["rmsnorm"]["variants"])
    claims = {
        "every right function passes with both twins": run.ok and len(metrics) == 4 * 4 * 2,
        "each has CUPTI's times": all("kernel_busy_us" in each for each in metrics),
        "a wrong function has no time": "wrong_stream" not in timed,
        "work on another stream has no graph": "aside_graph" not in timed,
        "a function that synchronises has a stream twin only": [
            name for name in timed if "waits" in name
        ]
        == ["waits_stream"],
    }
    for claim, holds in claims.items():
        print("ok    " if holds else "FAILED", claim)
    return int(not all(claims.values()))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
