#!/usr/bin/env python3
"""Times PyTorch's and Triton's softmax with `kp.bench`, and prints them beside a run's cold times.

Usage: beside_triton.py RUN, on the GPU that made the run. It also times one large copy with
`do_bench`, and exits 1 if that differs from ours by more than 5% or a speed target is missed, or 2
if it lacks a package.
"""

import json
import math
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from speed_targets import Row, print_table

try:
    import kernelproof as kp
    import torch
    import triton
    import triton.language as tl
    from triton.testing import do_bench
except ImportError as error:
    print(f"kernelproof, PyTorch and Triton are needed: {error}")
    sys.exit(2)

LAUNCH_FLOOR_US = 10  # Twice what an H100 takes for an empty kernel between two events.


@triton.jit  # type: ignore[misc]
def softmax_rows(source, target, cols, block: tl.constexpr):  # type: ignore[no-untyped-def]
    columns = tl.arange(0, block)
    places = tl.program_id(0).to(tl.int64) * cols + columns
    values = tl.load(source + places, mask=columns < cols, other=float("-inf")).to(tl.float32)
    terms = tl.exp(values - tl.max(values, axis=0))
    tl.store(target + places, terms / tl.sum(terms, axis=0), mask=columns < cols)


@triton.jit  # type: ignore[misc]
def softmax_wide_rows(source, target, cols, block: tl.constexpr):  # type: ignore[no-untyped-def]
    """Reads a row twice, since no block can hold it."""
    first = tl.program_id(0).to(tl.int64) * cols
    top = tl.full([block], -1e30, tl.float32)
    total = tl.zeros([block], tl.float32)
    for start in range(0, cols, block):
        columns = start + tl.arange(0, block)
        values = tl.load(source + first + columns, mask=columns < cols, other=float("-inf"))
        higher = tl.maximum(top, values.to(tl.float32))
        total = total * tl.exp(top - higher) + tl.exp(values.to(tl.float32) - higher)
        top = higher
    row_max = tl.max(top, axis=0)
    row_sum = tl.sum(total * tl.exp(top - row_max), axis=0)
    for start in range(0, cols, block):
        columns = start + tl.arange(0, block)
        values = tl.load(source + first + columns, mask=columns < cols, other=float("-inf"))
        terms = tl.exp(values.to(tl.float32) - row_max)
        tl.store(target + first + columns, terms / row_sum, mask=columns < cols)


def bench_us(call: Callable[[], object]) -> float:
    return 1000 * float(do_bench(call, quantiles=[0.5, 0.1, 0.9])[0])


def cold_us(timings: dict[str, Any], name: str) -> float:
    return float(timings[name]["device_cold_us"]["median"]) if name in timings else float("nan")


def in_triton(source: Any) -> Any:
    rows, cols = source.shape
    target = torch.empty_like(source)
    kernel, block = (
        (softmax_rows, triton.next_power_of_2(cols)) if cols <= 32768 else (softmax_wide_rows, 8192)
    )
    kernel[(rows,)](source, target, cols, block, num_warps=min(max(block // 256, 1), 16))
    return target


def their_softmax_us(name: str, rows: int, cols: int) -> list[float]:
    """`do_bench` evicts by writing, so it would charge them with the write-back of a dirty L2."""
    dtype = {"f16": torch.float16, "bf16": torch.bfloat16}.get(name.split("-")[-1], torch.float32)
    functions = {"torch": lambda x: torch.softmax(x, 1), "triton": in_triton}
    with tempfile.TemporaryDirectory() as folder:
        run = kp.bench(
            functions,
            lambda: torch.randn(rows, cols, device="cuda", dtype=dtype),
            functions["torch"],
            out=Path(folder) / "run",
            tensors="hashes",
            stress=False,
            no_cupti=True,
        )
    (case,) = run.summary["cases"].values()
    return [cold_us(case["variants"], f"{function}_stream") for function in functions]


def main(run: Path) -> int:
    cases = json.loads((run / "summary.json").read_text())["cases"]
    cases = {name: case for name, case in cases.items() if name.startswith("row-")}
    print("| cold, in µs | `fused` | `cudnn` | PyTorch | Triton |\n|---|--:|--:|--:|--:|")
    gains = []
    for name, case in cases.items():
        size = case["problem"]["parameters"]
        times = [cold_us(case["variants"], f"{variant}_stream") for variant in ("fused", "cudnn")]
        times += their_softmax_us(name, size["rows"], size["cols"])
        print(f"| `{name}` | " + " | ".join(f"{time:.1f}" for time in times) + " |")
        best = min(time for time in times[1:] if not math.isnan(time))
        if math.isnan(times[2] + times[3]):
            sys.exit(f"{name}: PyTorch's or Triton's softmax could not be timed")
        if best > LAUNCH_FLOOR_US:
            gains.append(Row(f"the best other / fused, {name}", best / times[0], ">=", 1))
    mean = math.prod(row.value for row in gains) ** (1 / max(len(gains), 1))
    print()
    missed = print_table([*gains, Row("geometric mean", mean, ">=", 1.15)])

    largest = max(cases.values(), key=lambda case: int(case["problem"]["bytes"]))
    source = torch.ones(largest["problem"]["bytes"] // 8, device="cuda")
    theirs = bench_us(partial(torch.empty_like(source).copy_, source))
    ours = cold_us(largest["baselines"], "copy")
    agree = abs(ours / theirs - 1) <= 0.05
    print(
        f"\nA copy of {largest['problem']['bytes'] >> 21} MiB: ours {ours:.1f} µs, do_bench ",
        end="",
    )
    print(f"{theirs:.1f} µs. They {'agree within' if agree else 'DIFFER by more than'} 5%.")
    return int(missed or not agree)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
