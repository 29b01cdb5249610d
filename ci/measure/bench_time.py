#!/usr/bin/env python3
"""Measures the time that `kp.bench` spends outside the user's functions, beside `assert_close`.

Usage: ci/measure/bench_time.py [DEVICE], where `import kernelproof` and `import torch` work.
"""

import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import kernelproof as kp
import torch

Function = Callable[..., Any]
SHAPE = 4096, 4096
TARGET = 6
CASES = {
    "float32 softmax": (partial(torch.softmax, dim=1), torch.float32),
    "bfloat16 SiLU": (torch.nn.functional.silu, torch.bfloat16),
}


class Stopwatch:
    """On a GPU it has only the launches of a call, since a wait would spoil a capture."""

    def __init__(self) -> None:
        self.seconds = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start

    def around(self, function: Function) -> Function:
        def timed(*args: Any) -> Any:
            with self.running():
                return function(*args)

        return timed


def quantized(x: Any) -> Any:
    return x.round().clamp(-127, 127).to(torch.int8)


def bench_seconds(
    function: Function, inputs: Function, reference: Function | None = None
) -> tuple[float, float]:
    """In all, and outside the user's functions."""
    whole, theirs = Stopwatch(), Stopwatch()
    with tempfile.TemporaryDirectory() as folder, whole.running():
        timed, made, right = map(theirs.around, (function, inputs, reference or function))
        run = kp.bench(timed, made, right, out=folder, tensors="small")
        if not run.ok or run.weak:
            sys.exit(str(run))
    return whole.seconds, whole.seconds - theirs.seconds


def assert_close_seconds(result: Any) -> float:
    watch, same = Stopwatch(), result.clone()
    with watch.running():
        torch.testing.assert_close(result, same)
    return watch.seconds


def main(device: str = "cpu") -> None:
    ours = theirs = 0.0
    bench_seconds(torch.relu, partial(torch.randn, 8, 8, device=device))  # PyTorch imports lazily.
    for name, (function, dtype) in CASES.items():
        inputs = partial(torch.randn, SHAPE, dtype=dtype, device=device)
        whole, outside = sorted(bench_seconds(function, inputs) for _ in range(3))[1]
        one = statistics.median(assert_close_seconds(function(inputs())) for _ in range(5))
        print(f"- {name}: {whole:.2f} s, {outside:.2f} s of it outside; assert_close {one:.3f} s")
        ours, theirs = ours + outside, theirs + one
    inputs = partial(torch.randn, SHAPE, device=device)
    whole, outside = bench_seconds(
        lambda x: quantized(x / 0.05), inputs, lambda x: quantized(x * 20)
    )
    print(f"- int8 with ties, not in the sum: {whole:.2f} s, {outside:.2f} s of it outside")
    verdict = "met" if ours <= TARGET * theirs else "MISSED"
    print(f"- outside / assert_close: {ours / theirs:.1f} (target {TARGET} on a CPU: {verdict})")


if __name__ == "__main__":
    main(*sys.argv[1:])
