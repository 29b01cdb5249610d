#!/usr/bin/env python3
"""Times `gate tensors` beside NumPy computing the same figures, on two float32 files.

Usage: ci/measure/gate_speed.py [GIGABYTES], by default 2 each. It needs NumPy and GNU time.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from usage import measure

PIECE = 1 << 14  # Pieces that fit a cache are NumPy's fastest way.


def numpy_figures(reference: Any, actual: Any) -> dict[str, float]:
    sums, tops = np.zeros(7), np.zeros(3)
    for at in range(0, reference.size, PIECE):
        expected, found = reference[at : at + PIECE], actual[at : at + PIECE]
        measured = (expected != -65504) & (expected > -9.9e8)
        size = np.abs(np.where(measured, expected, 0).astype(float))
        error = np.where(measured, np.abs(expected.astype(float) - found), 0)
        ulps = np.ldexp(error, 24 - np.frexp(np.maximum(size, 2.0**-126))[1])
        flags = [expected.view("u4") != found.view("u4"), ulps <= 1, ulps <= 4, np.isfinite(found)]
        flags += [error > 1e-7 + 2e-5 * size, measured]
        sums += [*map(np.count_nonzero, flags), np.square(error).sum()]
        tops = np.maximum(tops, [error.max(), ulps.max(), size.max()])
    return {
        "differing": sums[0],
        "exact_pct": 100 - 100 * sums[0] / reference.size,
        "within_1ulp_pct": 100 * sums[1] / reference.size,
        "within_4ulp_pct": 100 * sums[2] / reference.size,
        "finite_pct": 100 * sums[3] / reference.size,
        "max_abs": tops[0],
        "max_ulp": tops[1],
        "psnr_db": 10 * np.log10(tops[2] ** 2 * sums[5] / sums[6]),
    }


def main(gigabytes: float) -> None:
    random = np.random.default_rng(0)
    block = random.normal(size=2_500_000).astype(np.float32)
    noisy = (block * (1 + 2e-7 * random.normal(size=block.size))).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("reference.f32", "actual.f32")]
        for path, values in zip(files, (block, noisy)):
            with path.open("wb") as file:
                file.writelines([values.tobytes()] * round(100 * gigabytes))
        subprocess.run("sync", check=True)
        for _ in range(3):
            cost = measure("gate", "tensors", "--json", *files)
            start = time.perf_counter()
            figures = numpy_figures(*(np.asarray(np.memmap(f, np.float32, "r")) for f in files))
            theirs = time.perf_counter() - start
            ours = json.loads(cost.output)["tensors"][0]
            if not np.allclose([ours[key] for key in figures], list(figures.values()), 1e-9, 0):
                sys.exit(f"the figures differ: {ours} and {figures}")
            print(f"{cost}; NumPy {theirs:.2f} s: {theirs / cost.seconds:.1f}x")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 2)
