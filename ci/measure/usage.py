"""What a kernelproof command costs, for the benchmarks in this folder. It needs GNU time."""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

KERNELPROOF = Path(__file__).resolve().parents[2] / "build" / "bin" / "kernelproof"


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # The peak of its largest process.
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def measure(*words: str | Path, tries: int = 1) -> Usage:
    """Of the fastest try."""
    results = []
    for _ in range(tries):
        start = time.perf_counter()
        command: list[str | Path] = ["time", "-f", "%M", KERNELPROOF, *words]
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            sys.exit(f"{words[0]} exited {done.returncode}: {done.stderr}")
        results.append(Usage(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6, done.stdout))
    return min(results)
