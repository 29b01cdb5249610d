#!/usr/bin/env python3
"""Plots each case of a run or a review bundle, round by round. Needs h5py and matplotlib.

Usage: plot_run.py RUN PICTURE.png
"""

import sys
from pathlib import Path

import h5py
from matplotlib.figure import Figure


def main(run: Path, picture: Path) -> None:
    paths = sorted(run.glob("cases/[!.]*.h5"))
    if not paths:
        sys.exit(f"{run}: no cases there")
    figure = Figure(figsize=(9, 2.5 * len(paths)), layout="constrained")
    for axes, path in zip(figure.subplots(len(paths), squeeze=False)[:, 0], paths, strict=True):
        with h5py.File(path) as case:
            for twin, samples in case["samples"].items():
                if case["twins"][twin].attrs["status"] == "pass":
                    axes.plot(samples["host_single_us"][:], ".-", label=twin)
            title = case.attrs["name"] + (
                " (simulated)" if case["device"].attrs["simulated"] else ""
            )
        axes.set(title=title, xlabel="round", ylabel="µs per call", ylim=(0, None))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(picture)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
