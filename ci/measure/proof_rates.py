#!/usr/bin/env python3
"""Measures how often shortcuts are caught, and how often an honest kernel is accused.

Usage: ci/measure/proof_rates.py RUNS, after ci/test. Every other run shares its cores with busy
loops.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from usage import KERNELPROOF

PROGRAM = KERNELPROOF.with_name("kernelproof-proofs")
HONEST_CASES = ["gather-1000000x2000", "sort-64", "sort-1000", "sums-4096"]


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def runs(count: int, cases: list[str], *more: str) -> Iterator[dict[str, Any]]:
    for seed in range(count):
        with tempfile.TemporaryDirectory() as out, busy_loops(seed % 2 * (os.cpu_count() or 1)):
            command = [
                str(PROGRAM),
                "run",
                "--json",
                "--device=cpu",
                f"--seed={seed}",
                "--out",
                out,
                *more,
            ]
            done = subprocess.run(command + [f"--case={c}" for c in cases], stdout=subprocess.PIPE)
        yield json.loads(done.stdout)["cases"]


def main(count: int) -> None:
    accused = 0
    for run in runs(count, HONEST_CASES):
        charges = [case["reason"] for case in run.values() if case["status"] != "pass"]
        charges += [reason for case in run.values() for reason in case["proof"]["weak"]]
        accused += bool(charges)
        for charge in charges:
            print(charge)
    print(f"honest kernels: accused in {accused} of {count} runs")
    failures: Counter[str] = Counter()
    for run in runs(count // 10, ["orbit-32"]):
        for twin in run["orbit-32"]["twins"].values():
            failures[twin["variant"]] += twin["mode"] == "stream" and twin["status"] == "fail"
    for variant, failed in failures.items():
        print(f"{variant:16} failed in {failed} of {count // 10} runs")
    for variant in ("all", "three_quarters", "first_inputs"):
        fair = 0
        for run in runs(count // 10, ["memo-32"], "--variant=honest", f"--variant={variant}"):
            case = run["memo-32"]
            times = {
                name: twin["device_single_us"]["median"] for name, twin in case["variants"].items()
            }
            own = times.get(f"{variant}_stream")
            fair += "honest_stream" in times and (
                own is None or times["honest_stream"] <= 1.5 * own
            )
        print(f"remembering {variant}: failed or timed fairly in {fair} of {count // 10} runs")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(int(sys.argv[1]))
