#!/usr/bin/env python3
"""Recomputes a softmax run's errors and percentiles with h5py and NumPy alone.

Usage: recompute.py RUN. Exits 1 if an output misses its tolerance or a summary differs.
"""

import json
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def tolerance_used(tensors: h5py.File, twin: str) -> float:
    """The largest error on either fixture, as a share of what the gate allows there."""
    offsets = tensors["offsets"][:]
    starts, lengths = offsets[:-1], np.diff(offsets)
    shares = []
    for fixture in ("0", "1"):
        x = tensors[fixture]["input"][:].ravel().astype(np.float64)
        terms = np.exp(x - np.repeat(np.maximum.reduceat(x, starts), lengths))
        expected = terms / np.repeat(np.add.reduceat(terms, starts), lengths)
        error = np.abs(tensors[fixture][twin]["output"][:].ravel() - expected)
        shares.append(np.max(error / (1e-7 + 2e-5 * expected)))
    return float(np.max(shares))


def percentiles_agree(samples: h5py.Group, metrics: dict[str, Any]) -> bool:
    return all(
        list(np.percentile(samples[name][:], [10, 50, 90])) == [q["p10"], q["median"], q["p90"]]
        for name, q in metrics.items()
    )


def main(run: Path) -> int:
    sound = True
    for name, case in json.loads((run / "summary.json").read_text())["cases"].items():
        for twin, metrics in case["variants"].items():
            with h5py.File(run / "tensors" / f"{name}.h5") as tensors:
                used = tolerance_used(tensors, twin)
            with h5py.File(run / "cases" / f"{name}.h5") as stored:
                agree = percentiles_agree(stored["samples"][twin], metrics)
            verdict = "equal" if agree else "DIFFER"
            print(f"{name}/{twin}: {used:.1%} of the tolerance, percentiles {verdict}")
            sound = sound and used <= 1 and agree
    return int(not sound)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
