#!/usr/bin/env python3
"""Measures time and memory at a usual size and at ten times it, along each axis that can grow.

Usage: ci/measure/scaling.py [AXIS...], on an idle machine. It needs h5py, GNU time and 3 GB of
disk.
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from trace_speed import write_tasks
from usage import Usage, measure

Costs = dict[str, Usage]


def run_and_check(folder: Path, *options: str | Path) -> Costs:
    run = folder / "run"
    costs = {"run": measure("run", "--device", "cpu", "--out", run, *options)}
    return costs | {command: measure(command, run, tries=3) for command in ("verify", "show")}


def cases(folder: Path, count: int) -> Costs:
    return run_and_check(folder, *(f"--case=row-4x{1000 + i}" for i in range(count)))


def rounds(folder: Path, count: int) -> Costs:
    return run_and_check(folder, "--rounds", str(count))


def rows(folder: Path, count: int) -> Costs:
    path = folder / "logits.npy"
    np.save(path, np.random.default_rng(0).standard_normal((count, 1024), np.float32))
    return run_and_check(folder, "--input", path, "--batch", "2")


def tasks(folder: Path, count: int) -> Costs:
    path = folder / "phased_graph_0_trace.csv"
    write_tasks(path, count // 17)
    return {"trace": measure("trace", path, tries=3)}


def benchmarks(folder: Path, count: int) -> Costs:
    random = np.random.default_rng(0)
    for side in ("base", "new"):
        times = random.normal(100, 1, count * 21)
        entries = [{"name": f"BM_{i // 21}", "real_time": time} for i, time in enumerate(times)]
        (folder / f"{side}.json").write_text(json.dumps({"benchmarks": entries}))
    return {"compare": measure("compare", folder / "base.json", folder / "new.json", tries=3)}


def h5py_loop(copies: list[Path]) -> Usage:
    """What a script would take to get the medians that `history` shows."""
    start = time.perf_counter()
    for path in (path for copy in copies for path in copy.glob("cases/*.h5")):
        with h5py.File(path) as case:
            for twin in case["samples"].values():
                np.percentile(twin["device_single_us"][()], [10, 50, 90])
    return Usage(time.perf_counter() - start, 0, "")


def runs(folder: Path, count: int) -> Costs:
    measure("run", "--device", "cpu", "--out", folder / "run")
    measure("export", folder / "run", "--to", "review", "--out", folder / "bundle")
    copies = [shutil.copytree(folder / "bundle", folder / str(i)) for i in range(count)]
    return {
        "history": measure("history", *copies, tries=3),
        "h5py": min(h5py_loop(copies) for _ in range(3)),
        "report": measure("report", *copies, "--out", folder / "report.html"),
    }


USUAL_SIZES: dict[Callable[[Path, int], Costs], int] = {
    cases: 20,
    rounds: 21,
    rows: 4096,
    tasks: 1_000_000,
    benchmarks: 1000,
    runs: 30,
}


def main(axes: list[str]) -> None:
    for axis, usual in USUAL_SIZES.items():
        if axes and axis.__name__ not in axes:
            continue
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            small, large = axis(Path(one), usual), axis(Path(other), 10 * usual)
        for command, cost in small.items():
            label = f"{usual:,} {axis.__name__}, {command}"
            print(f"{label:28}{cost!s:20}x10: {large[command]}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
