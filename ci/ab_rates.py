#!/usr/bin/env python3
"""Measures how often `ab` and `compare` alarm on one binary, and catch a planted slowdown.

Usage: ci/ab_rates.py TRIALS PERCENT..., after ci/test and on an idle machine. A trial takes under a
minute.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

PLANTED = Path(__file__).resolve().parents[1] / "build" / "bin" / "kernelproof-planted"
CASES = ["--case", "row-1x128", "--case", "row-40x1024"]
VARIANTS = [f"--variant={name}" for name in ("staged", "fused", "onednn", "slowed")]


def regressions(*words: str | Path) -> list[str]:
    done = subprocess.run([PLANTED, words[0], "--json", *words[1:]], capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return [r["name"] for r in json.loads(done.stdout)["results"] if r["verdict"] == "regression"]


def trial(percent: int) -> tuple[list[str], list[str]]:
    """The regressions that `ab` finds, and those that `compare` finds in its first pair alone."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, extra in (("old", 0), ("new", percent)):
            (folder / side).write_text(f'#!/bin/sh\nSLOWDOWN={extra} exec "{PLANTED}" "$@"\n')
            (folder / side).chmod(0o755)
        runs = folder / "runs"
        options = ["--device", "cpu", *CASES, *VARIANTS]
        paired = regressions("ab", folder / "old", folder / "new", "--out", runs, "--", *options)
        return paired, regressions("compare", runs / "old-0", runs / "new-0")


def main(trials: int, *percents: int) -> None:
    for percent in percents:
        results = [trial(percent) for _ in range(trials)]
        for tool, found in zip(("ab", "compare"), zip(*results)):
            planted = [[n for n in names if percent and "40x1024/slowed" in n] for names in found]
            alarms = sum(len(names) > len(true) for names, true in zip(found, planted))
            caught = sum(map(bool, planted))
            print(
                f"{tool:8}{percent:2}% slower: caught {caught}, false alarms {alarms}, of {trials}",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(int, sys.argv[1:]))
