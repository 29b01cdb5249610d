#!/usr/bin/env python3
"""Measures how often each way of comparing alarms on unchanged code, and catches planted work.

Usage: ci/measure/regression_rates.py TRIALS [WAY...], after ci/test and on an idle machine.
A trial takes up to half a minute. The ways are the keys of WAYS, and the default is all of them.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from usage import KERNELPROOF

# `slowed` takes SLOWDOWN per cent more work, but not in the case of one row, which has too few to
# repeat a share of them. With STALLS, every fourth call of `stalling` takes four times as long.
CASES = ["--device=cpu", "--case=row-1x128", "--case=row-40x1024", "--tensors=hashes"]
SLOWED = [*CASES, *(f"--variant={name}" for name in ("staged", "fused", "onednn", "slowed"))]
STALLING = [*SLOWED[:-1], "--variant=stalling"]

Found = tuple[bool, bool]  # Whether the planted change was caught, and whether anything else was.


def ask(program: Path, command: str | Path, *words: str | Path) -> dict[str, Any]:
    done = subprocess.run([program, command, "--json", *words], capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    document: dict[str, Any] = json.loads(done.stdout)
    return document


def scripts(folder: Path, old: str, new: str, program: str = "kernelproof-planted") -> list[Path]:
    paths = [folder / "old", folder / "new"]
    for path, variables in zip(paths, (old, new)):
        path.write_text(f'#!/bin/sh\n{variables} exec "{KERNELPROOF.with_name(program)}" "$@"\n')
        path.chmod(0o755)
    return paths


def sort_out(names: list[str], planted: str) -> Found:
    true = [name for name in names if planted and planted in name]
    return any("1x128" not in name for name in true), len(true) < len(names)


def regressions(planted: str, *words: str | Path) -> Found:
    results = ask(KERNELPROOF, *words)["results"]
    return sort_out([each["name"] for each in results if each["verdict"] == "regression"], planted)


def ab(old: str, new: str, planted: str, options: list[str]) -> Callable[[Path], Found]:
    return lambda folder: regressions(planted, "ab", *scripts(folder, old, new), "--", *options)


def google(percent: int) -> Callable[[Path], Found]:
    def trial(folder: Path) -> Found:
        programs = scripts(folder, "", f"SLOWDOWN={percent}", "plain-benchmark")
        return regressions("slowed" if percent else "", "ab", *programs)

    return trial


def compare(processes: int, percent: int) -> Callable[[Path], Found]:
    def trial(folder: Path) -> Found:
        programs = scripts(folder, "", f"SLOWDOWN={percent}")
        runs = [program.with_suffix(".run") for program in programs]
        for program, out in zip(programs, runs):
            ask(program, "run", *SLOWED, f"--processes={processes}", "--out", out)
        planted = "" if percent == 0 else "slowed" if percent >= 100 else "40x1024/slowed"
        return regressions(planted, "compare", *runs)

    return trial


@contextmanager
def neighbours(count: int) -> Iterator[None]:
    """Processes that take the cores and stream through memory."""
    work = "data = bytearray(64 << 20)\nwhile True: bytes(data)"
    started = [subprocess.Popen([sys.executable, "-c", work]) for _ in range(count)]
    try:
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


def history(percent: int) -> Callable[[Path], Found]:
    """Of twelve nights, each has a busy neighbour by the toss of a coin."""

    def trial(folder: Path) -> Found:
        programs = scripts(folder, "", f"SLOWDOWN={percent}")
        first = random.randint(3, 9)
        runs = [folder / f"night-{night}" for night in range(12)]
        for night, out in enumerate(runs):
            with neighbours(random.randint(0, 1)):
                ask(programs[night >= first], "run", *SLOWED, "--out", out)
        found = ask(KERNELPROOF, "history", *runs, "--check")["benchmarks"]
        alerts = [
            (each["name"], shift)
            for each in found
            for shift in each["shifts"]
            if shift["ratio"] > 1 and shift["lasts"]
        ]
        planted = [shift for name, shift in alerts if percent and "40x1024/slowed" in name]
        caught = any(shift["quantile"] == "median" and shift["run"] == first for shift in planted)
        return caught, len(planted) < len(alerts)

    return trial


WAYS = {
    "ab-unchanged": ab("", "", "", SLOWED),
    "ab-both-tails": ab("STALLS=1", "STALLS=1", "", STALLING),
    "ab-10": ab("", "SLOWDOWN=10", "40x1024/slowed", SLOWED),
    "ab-tail": ab("", "STALLS=1", "stalling", STALLING),
    "pair-unchanged": compare(1, 0),
    "pair-100": compare(1, 100),
    "processes-20": compare(6, 20),
    "history-unchanged": history(0),
    "history-30": history(30),
    "google-10": google(10),
}


def main(trials: int, ways: list[str]) -> None:
    for way in ways:
        counts: Counter[str] = Counter()
        longest = 0.0
        for _ in range(trials):
            start = time.perf_counter()
            with tempfile.TemporaryDirectory() as folder:
                caught, alarmed = WAYS[way](Path(folder))
            counts.update(caught=caught, alarms=alarmed)
            longest = max(longest, time.perf_counter() - start)
        print(
            f"{way}: caught {counts['caught']:d}, false alarms {counts['alarms']:d}, of {trials};"
            f" the longest took {longest:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2 or not sys.argv[1].isdigit() or not set(sys.argv[2:]) <= set(WAYS):
        sys.exit(f"{__doc__}\nWAYS: {', '.join(WAYS)}")
    main(int(sys.argv[1]), sys.argv[2:] or list(WAYS))
