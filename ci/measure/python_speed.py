#!/usr/bin/env python3
"""Measures the Python package against its targets. Run it where `import kernelproof` works."""

import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import kernelproof as kp
import numpy as np


def beside_timeit(name: str, function: Callable[..., Any], inputs: Callable[[], Any]) -> None:
    """They take turns, since this machine's speed drifts."""
    ours, batched, theirs = [], [], []
    for _ in range(15):
        with tempfile.TemporaryDirectory() as folder:
            (case,) = (
                kp.bench({"it": function}, inputs, function, out=folder).summary["cases"].values()
            )
        ours.append(case["variants"]["it_stream"]["device_single_us"]["median"])
        batched.append(case["variants"]["it_stream"]["host_batch_us"]["median"])
        count = max(1, int(2000 / ours[-1]))
        theirs.append(
            1e6
            * statistics.median(timeit.repeat(partial(function, inputs()), number=count, repeat=21))
            / count
        )
    plain = statistics.median(theirs)
    single, batch = (
        statistics.median(a - b for a, b in zip(times, theirs, strict=True))
        for times in (ours, batched)
    )
    verdict = "met" if abs(single) <= max(2, 0.05 * plain) else "MISSED"
    print(f"{name}: timeit {plain:.2f} us, single {single:+.2f} ({verdict}), batched {batch:+.2f}")


def main() -> None:
    code = "from time import time; start = time(); import kernelproof; print(time() - start)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
    print(f"import: {seconds:.2f} s (target 0.3)")
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        kp.bench(np.tanh, lambda: np.random.randn(1000), np.tanh, out=folder)
    print(f"a first result: {time.perf_counter() - start:.2f} s (target 2)")
    for size in (100, 10_000, 1_000_000):
        beside_timeit(f"NumPy, tanh of {size}", np.tanh, partial(np.random.randn, size))
    if importlib.util.find_spec("torch"):
        import torch

        for rows in (1, 32, 1024):
            beside_timeit(
                f"PyTorch, softmax of {rows}x1024",
                partial(torch.softmax, dim=1),
                partial(torch.randn, rows, 1024),
            )


if __name__ == "__main__":
    main()
