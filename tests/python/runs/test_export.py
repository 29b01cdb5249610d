"""Reads the exported forms as a reviewer would, with NumPy and the csv module alone."""

import csv
import json

import h5py
import numpy as np
from support import KERNELPROOF, ProgramTest

METRICS = ("host_single_us", "host_enqueue_us", "host_batch_us", "event_interval_us")


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def spread(values):
    return dict(zip(("p10", "median", "p90"), np.percentile(values, [10, 50, 90]).tolist()))


def timings(lines):
    series = {}
    for line in sorted(lines, key=lambda line: line["round"]):
        for metric in set(METRICS) & set(line):
            series.setdefault(line["variant"], {}).setdefault(metric, []).append(line[metric])
    variants = [name.removesuffix("_stream") for name in series if name.endswith("_stream")]
    return {
        "samples": len(lines),
        "timing_variants": {
            name: {metric: spread(values) for metric, values in metrics.items()}
            for name, metrics in series.items()
        },
        "paired_completion_ratios": {
            f"{v}_stream/{v}_graph": spread(
                np.divide(series[f"{v}_stream"][METRICS[0]], series[f"{v}_graph"][METRICS[0]])
            )
            for v in variants
        },
    }


class Export(ProgramTest):
    def test_numpy_accepts_a_flat_bundle_and_gets_its_summaries_to_the_last_bit(self):
        run = self.measure("run", "--case", "dag-8-ragged", "--case", "row-7x781", "--batch", "2")
        flat = self.export(run, "flat")
        cases = sorted(flat.glob("*/*"))
        self.assertEqual(len(cases), 3)
        for case in cases:
            analysis = json.loads((case / "analysis.json").read_text())
            self.assertEqual(analysis["timings"], timings(read_lines(case / "samples.jsonl")))
        outputs = list(flat.glob("bench/*/*_*_[01].f32"))
        self.assertEqual(len(outputs), 24)
        for path in outputs:
            cuts = np.fromfile(path.parent / "offsets.i32", "<i4")[1:-1]
            values = np.fromfile(path.parent / f"input_{path.stem[-1]}.f32", "<f4").astype(float)
            terms = [np.exp(row - row.max()) for row in np.split(values, cuts)]
            expected = np.concatenate([row / row.sum() for row in terms])
            np.testing.assert_allclose(np.fromfile(path, "<f4"), expected, rtol=2e-5, atol=1e-7)
        trace = flat / "trace" / "dag-8-ragged" / "dag_graph_1_trace.csv"
        tasks = np.genfromtxt(trace, delimiter=",", names=True, dtype=np.int64)
        with h5py.File(run / "cases" / "dag-8-ragged.h5") as file:
            np.testing.assert_array_equal(tasks["end_ns"], file["traces/dag_graph/1/end_ns"])
        self.assertEqual(
            (self.export(self.export(run, "review"), "flat") / "manifest.json").read_text(),
            (flat / "manifest.json").read_text(),
        )

    def test_departures_are_named_and_a_damaged_run_is_not_exported(self):
        run = self.measure("run", "--case", "row-1x8", "--variant", "fused", "--rounds", "3")
        said = self.execute(KERNELPROOF, "export", run, "--to", "flat", "--out", self.scratch / "a")
        self.assertRegex(said, "has 2 twins.*\n.*has 3 rounds")
        self.assertTrue((self.scratch / "a" / "trace").is_dir())
        (run / "tensors" / "row-1x8.h5").write_text("")
        self.execute(
            KERNELPROOF, "export", run, "--to", "flat", "--out", self.scratch / "b", code=1
        )
        self.assertFalse((self.scratch / "b").exists())

    def test_csv_has_a_row_per_sample_and_keeps_names_as_text(self):
        labels = ("--label", 'a==1+"2",3', "--label", "b=1234e5", "--label", "c=mar-1")
        run = self.measure("run", "--case", "row-1x8", "--variant", "fused", *labels)
        path = self.export(run, "csv")
        rows = list(csv.DictReader(path.read_text().splitlines()))
        self.assertEqual(len(rows), 4 * 21)
        self.assertEqual(
            [rows[0][f"label:{k}"] for k in "abc"], ['\'=1+"2",3', "'1234e5", "'mar-1"]
        )
        with h5py.File(run / "cases" / "row-1x8.h5") as file:
            stored = list(file["samples/fused_graph/host_batch_us"])
        self.assertEqual(
            [float(r["host_batch_us"]) for r in rows if r["name"] == "fused_graph"], stored
        )
        self.execute(KERNELPROOF, "export", run, "--to", "csv", "--out", path, code=2)
