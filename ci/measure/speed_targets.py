#!/usr/bin/env python3
"""Holds a run of the suite full, large or layers against the speed targets, as ratios within it.

Usage: ci/measure/speed_targets.py RUN. Exits 1 if a target is missed or could not be measured.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

ROW_SHAPES = ("1x128", "32x1024", "4096x128", "4096x1024", "4096x4096", "16384x1024")


class Targets(NamedTuple):
    metric: str
    vendor: str
    mean_speedup: float  # Of fused over the vendor's softmax, at least.
    least_speedup: float  # On each shape.
    over_copy: float  # fused's time over the copy baseline's, at most.
    large_dag: float  # dag's time over separate's at 2,048 rows, at most.


TARGETS = {
    "cpu": Targets("host_single_us", "onednn", 3.5, 2.6, 1.25, 0.85),
    "cuda": Targets("device_single_us", "cudnn", 1.15, 1, 1 / 0.9, 0.8),
}


class Row(NamedTuple):
    label: str
    value: float
    relation: str
    limit: float


def median_us(summary: dict[str, Any], case: str, variant: str, metric: str) -> float:
    """Of the variant's better twin, or of a baseline. NaN if it was not timed."""
    record = summary["cases"].get(case, {})
    timings = record.get("variants", {}) | record.get("baselines", {})
    names = (variant, f"{variant}_stream", f"{variant}_graph")
    medians = [timings[name][metric]["median"] for name in names if name in timings]
    return float(min(medians, default=math.nan))


def print_table(rows: list[Row]) -> int:
    """Gives the exit code."""
    print("| ratio | measured | target | |\n|---|--:|--:|---|")
    missed = not rows
    for label, value, relation, limit in rows:
        met = value >= limit if relation == ">=" else value <= limit
        missed |= not met
        print(f"| {label} | {value:.2f} | {relation} {limit:.2f} | {'met' if met else 'MISSED'} |")
    return int(missed)


class Run:
    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary = summary
        self.targets = TARGETS[summary["device"]["backend"]]

    def time(self, case: str, variant: str) -> float:
        return median_us(self.summary, case, variant, self.targets.metric)

    def ratio(self, case: str, above: str, below: str) -> float:
        return self.time(case, above) / self.time(case, below)

    def full_suite(self) -> list[Row]:
        speedups = [
            self.ratio(f"row-{shape}", self.targets.vendor, "fused") for shape in ROW_SHAPES
        ]
        versus = f"{self.targets.vendor} / fused"
        least = self.targets.least_speedup
        rows = [Row(f"{versus}, {shape}", x, ">=", least) for shape, x in zip(ROW_SHAPES, speedups)]
        mean = math.prod(speedups) ** (1 / len(speedups))
        rows.append(Row(f"{versus}, geometric mean", mean, ">=", self.targets.mean_speedup))
        over_copy = self.ratio("row-4096x4096", "fused", "copy")
        rows.append(Row("fused / copy, 4096x4096", over_copy, "<=", self.targets.over_copy))
        for count, limit in ((2048, self.targets.large_dag), (128, 1.1)):
            for size in (f"{count}-balanced", f"{count}-ragged"):
                share = self.ratio(f"dag-{size}", "dag", "separate")
                rows.append(Row(f"dag / separate, {size}", share, "<=", limit))
        return rows

    def past_the_cache(self) -> list[Row]:
        return [
            Row(f"copy / fused, {name}", self.ratio(name, "copy", "fused"), ">=", 0.9)
            for name, case in self.summary["cases"].items()
            if name.startswith("row-")
            and case["problem"]["bytes"] > 2 * case["device"]["cache_bytes"]
        ]

    def rows(self) -> list[Row]:
        cases, on_cpu = self.summary["cases"], self.summary["device"]["backend"] == "cpu"
        rows = self.full_suite() if "row-1x128" in cases else []
        if on_cpu and {"row-4096x4096", "row-4096x4096-bf16"} <= set(cases):
            share = self.time("row-4096x4096-bf16", "fused") / self.time("row-4096x4096", "fused")
            rows.append(Row("bf16 fused / float32 fused, 4096x4096", share, "<=", 0.8))
        if not on_cpu and "row-8x131072" in cases:
            rows += self.past_the_cache()
        if not on_cpu and "window-256x256" in cases:
            speedup = self.ratio("window-256x256", "staged", "fused")
            rows.append(Row("staged / fused, window-256x256", speedup, ">=", 1.5))
        return rows


def main(folder: Path) -> int:
    summary = json.loads((folder / "summary.json").read_text())
    if summary["device"]["simulated"]:
        sys.exit(f"{folder}: the run is simulated, so its times say nothing about speed")
    run = Run(summary)
    print(f"{summary['device']['name']}: median {run.targets.metric} of the better twin\n")
    return print_table(run.rows())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
