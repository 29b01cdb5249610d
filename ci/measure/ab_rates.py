#!/usr/bin/env python3
"""Measures how often each way of comparing alarms on unchanged code, and catches planted work.

Usage: ci/measure/ab_rates.py WAY TRIALS PERCENT [THRESHOLD], after ci/test and on an idle machine.
A trial has 16 comparisons, and takes up to half a minute.

WAY is `ab`; `pair`, for `compare` and Google Benchmark's compare.py on one run of each side; or
`google`, for `ab` and compare.py on a plain Google Benchmark program.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from usage import KERNELPROOF

COMPARE_PY = "/usr/share/benchmark/compare.py"
OPTIONS = ["--device=cpu", "--case=row-1x128", "--case=row-40x1024"]
OPTIONS += [f"--variant={name}" for name in ("staged", "fused", "onednn", "slowed")]


def run(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done.stdout


def by_kernelproof(threshold: float, command: str, *words: str | Path) -> list[str]:
    found = json.loads(run(KERNELPROOF, command, "--json", f"--threshold={threshold}", *words))
    return [r["name"] for r in found["results"] if r["verdict"] == "regression"]


def by_compare_py(threshold: float, old: Path, new: Path) -> list[str]:
    """Those whose mean is past the threshold, and whose U test passes at its usual 0.05."""
    report = old.parent / "report.json"
    run(sys.executable, COMPARE_PY, "--dump_to_json", report, "benchmarks", old, new)
    return [
        entry["name"]
        for entry in json.loads(report.read_text())
        if entry["utest"].get("time_pvalue", 1) < 0.05
        and sum(m["real_time_other"] for m in entry["measurements"])
        > sum(m["real_time"] for m in entry["measurements"]) * (1 + threshold / 100)
    ]


def trial(folder: Path, way: str, percent: int, threshold: float) -> dict[str, list[str]]:
    program = KERNELPROOF.with_name("plain-benchmark" if way == "google" else "kernelproof-planted")
    scripts = [folder / "old", folder / "new"]
    for script, extra in zip(scripts, (0, percent)):
        script.write_text(f'#!/bin/sh\nSLOWDOWN={extra} exec "{program}" "$@"\n')
        script.chmod(0o755)
    if way == "ab":
        return {"ab": by_kernelproof(threshold, "ab", *scripts, "--", *OPTIONS)}
    if way == "pair":
        runs = [script.with_suffix(".run") for script in scripts]
        for script, out in zip(scripts, runs):
            run(script, "run", *OPTIONS, "--out", out)
        ours = {"compare": by_kernelproof(threshold, "compare", *runs)}
        files = [out / "benchmark.json" for out in runs]
    else:
        ours = {"ab": by_kernelproof(threshold, "ab", *scripts)}
        files = [script.with_suffix(".json") for script in scripts]
        for script, out in zip(scripts, files):
            timing = ("--benchmark_repetitions=10", "--benchmark_min_time=0.01")
            run(script, *timing, f"--benchmark_out={out}")
    return ours | {"compare.py": by_compare_py(threshold, files[0], files[1])}


def main(way: str, trials: int, percent: int, threshold: float = 5) -> None:
    results, longest = [], 0.0
    for _ in range(trials):
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            results.append(trial(Path(folder), way, percent, threshold))
        longest = max(longest, time.perf_counter() - start)
    # One row has too few to repeat a share of them, so it is slowed only by a doubling.
    slowed = "slowed" if way == "google" or percent >= 100 else "40x1024/slowed"
    for tool in results[0]:
        planted = [[n for n in result[tool] if percent and slowed in n] for result in results]
        alarms = sum(len(result[tool]) > len(true) for result, true in zip(results, planted))
        caught = sum(any("1x128" not in name for name in names) for names in planted)
        print(
            f"{way}, {tool}, {percent}% more: caught {caught}, false alarms {alarms}, of {trials}"
        )
    print(f"the longest trial took {longest:.1f} s")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5) or sys.argv[1] not in ("ab", "pair", "google"):
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
