#!/usr/bin/env python3
"""Holds a run of the full suite against the project's speed targets, as ratios within that run.

Usage: ci/speed_targets.py RUN. Exits 1 if a target is missed or could not be measured.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROW_SHAPES = ("1x128", "32x1024", "4096x128", "4096x1024", "4096x4096", "16384x1024")


@dataclass(frozen=True)
class Targets:
    metric: str
    vendor: str
    mean_speedup: float  # Of fused over the vendor's softmax, at least.
    over_copy: float  # fused's time over the copy baseline's, at most.
    large_dag: float  # dag's time over separate's at 2,048 rows, at most.


TARGETS = {
    "cpu": Targets("host_single_us", "onednn", 1.5, 1.25, 0.9),
    "cuda": Targets("device_single_us", "cudnn", 1.15, 1 / 0.9, 0.8),
}


def median_us(summary: dict[str, Any], case: str, variant: str, metric: str) -> float:
    """Of the variant's better twin, or of a baseline. NaN if it was not timed."""
    record = summary["cases"].get(case, {})
    timings = record.get("variants", {}) | record.get("baselines", {})
    names = (variant, f"{variant}_stream", f"{variant}_graph")
    medians = [timings[name][metric]["median"] for name in names if name in timings]
    return float(min(medians, default=math.nan))


def main(folder: Path) -> int:
    summary = json.loads((folder / "summary.json").read_text())
    if summary["device"]["simulated"]:
        sys.exit(f"{folder}: the run is simulated, so its times say nothing about speed")
    targets = TARGETS[summary["device"]["backend"]]

    def ratio(case: str, above: str, below: str) -> float:
        times = [median_us(summary, case, name, targets.metric) for name in (above, below)]
        return times[0] / times[1]

    speedups = [ratio(f"row-{shape}", targets.vendor, "fused") for shape in ROW_SHAPES]
    versus = f"{targets.vendor} / fused"
    rows = [(f"{versus}, {shape}", x, ">=", 1.0) for shape, x in zip(ROW_SHAPES, speedups)]
    mean = math.prod(speedups) ** (1 / len(speedups))
    rows.append((f"{versus}, geometric mean", mean, ">=", targets.mean_speedup))
    over_copy = ratio("row-4096x4096", "fused", "copy")
    rows.append(("fused / copy, 4096x4096", over_copy, "<=", targets.over_copy))
    for count, limit in ((2048, targets.large_dag), (128, 1.1)):
        for size in (f"{count}-balanced", f"{count}-ragged"):
            share = ratio(f"dag-{size}", "dag", "separate")
            rows.append((f"dag / separate, {size}", share, "<=", limit))

    print(f"{summary['device']['name']}: median {targets.metric} of the better twin\n")
    print("| ratio | measured | target | |\n|---|--:|--:|---|")
    missed = False
    for label, value, relation, limit in rows:
        met = value >= limit if relation == ">=" else value <= limit
        missed |= not met
        print(f"| {label} | {value:.2f} | {relation} {limit:.2f} | {'met' if met else 'MISSED'} |")
    return int(missed)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
