#!/usr/bin/env python3
"""Measures what whole cases cost. Usage: ci/measure/case_time.py KERNELPROOF DEVICE CASE..."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def cost_of(*words: object) -> tuple[float, float]:
    """Seconds, and the megabytes of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{words[1]} exited with {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def timed_seconds(run: Path, name: str) -> float:
    """Of the calls that gave the samples. All the rest is the harness's own time."""
    case = json.loads((run / "summary.json").read_text())["cases"][name]
    total_us = 0.0
    for twin, metrics in case["variants"].items():
        calls = case["twins"][twin]["checked_calls"]
        total_us += calls * metrics["device_single_us"]["median"]
    return total_us / 1e6


def main(program: str, device: str, *cases: str) -> None:
    print("| case | `run` | outside the timed calls | `verify` |\n|---|--:|--:|--:|")
    for name in cases:
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = cost_of(
                program, "run", "--device", device, "--case", name, "--out", folder
            )
            own = seconds - timed_seconds(Path(folder), name)
            again = "{:.1f} s, {:.0f} MB".format(*cost_of(program, "verify", folder))
        print(f"| {name} | {seconds:.1f} s, {peak:.0f} MB | {own:.1f} s | {again} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
