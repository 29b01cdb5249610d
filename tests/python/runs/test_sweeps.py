"""Named axes, with a program whose kernels wait for as long as their axes say."""

import csv
import json

import h5py
from support import BIN, Spoiling, edit_json, reseal

SWEEP = BIN / "kernelproof-sweep"
CASES = [f"scale-n={n},factor=1.5,type={t}" for n, t in [(16, "f32"), (16, "f64"), (32, "f32")]]


class Sweeps(Spoiling):
    def sweep(self, *options, code=0):
        self.run_folder = self.scratch / f"run{len(list(self.scratch.iterdir()))}"
        return self.execute(
            SWEEP, "run", "--batch", 1, "--out", self.run_folder, *options, code=code
        )

    def cases(self, *options, code=0):
        return json.loads(self.sweep("--json", *options, code=code))["cases"]

    def test_a_problems_axes_make_cases_and_a_variants_axes_race_within_them(self):
        text = self.sweep("--case", "scale")
        self.assertIn("skipped case scale-n=32,factor=1.5,type=f64: it is too wide", text)
        cases = json.loads((self.run_folder / "summary.json").read_text())["cases"]
        self.assertEqual(list(cases), CASES)
        case = cases[CASES[1]]
        self.assertEqual(case["axes"], {"n": 16, "factor": 1.5, "type": "f64"})
        self.assertEqual(len(case["variants"]), 10)
        pairs = {
            c["candidate"]: c["base"] for c in case["comparisons"] if c["question"] == "versus"
        }
        alike = {
            f"quick-wait={wait}_{mode}": f"slow-wait={wait}_{mode}"
            for wait in (20, 100)
            for mode in ("stream", "graph")
        }
        self.assertEqual(pairs, alike)
        best = case["best_configurations"]
        self.assertEqual(best["slow"], {"best": "slow-wait=20", "tied": []})
        tied = {best["quick"]["best"], *best["quick"]["tied"]}
        self.assertEqual(tied, {"quick-wait=20", "quick-wait=21"})
        for shown in (text, self.execute(SWEEP, "show", self.run_folder)):
            table = shown[shown.index("   n  factor  type  variant") : shown.index(CASES[0])]
            self.assertEqual(len(table.strip().splitlines()), 7)
            self.assertRegex(table, r"32 +1.5 +f32  slow-wait=20 +pass .* base\n")
            self.assertRegex(shown, r"quick is best with wait=2., which cannot be told from wait=2")
        self.assertIn(
            '"ok": true', self.execute(SWEEP, "verify", self.run_folder, "--strict", "--json")
        )
        report = (self.run_folder / "report.html").read_text()
        for caption in ("GB/s by n, factor=1.5, type=f32", "Device µs by type", "Against wait"):
            self.assertIn(caption, report)
        self.assertNotIn("Against factor", report)

    def test_the_csv_has_the_axes_the_variant_the_mode_and_the_throughput_at_its_end(self):
        self.sweep("--case", CASES[0], "--variant", "quick-wait=20", "--rounds", 2)
        rows = list(csv.DictReader(self.export(self.run_folder, "csv").read_text().splitlines()))
        end = ["axis:n", "axis:factor", "axis:type", "axis:wait", "variant", "mode"]
        self.assertEqual(list(rows[0])[-9:], ["software", *end, "gb_per_s", "gflop_per_s"])
        self.assertEqual(
            [rows[0][key] for key in end], ["16", "1.5", "f32", "20", "quick", "stream"]
        )
        self.assertAlmostEqual(
            float(rows[0]["gb_per_s"]) * float(rows[0]["device_single_us"]), 0.128, 4
        )

    def test_axis_and_patterns_choose_what_runs(self):
        options = ("--axis", "n=5, 7", "--axis", "factor=2", "--axis", "wait=30", "--rounds", 1)
        cases = self.cases(*options, "--case", "*f64", "--variant", "q*")
        self.assertEqual(list(cases), [f"scale-n={n},factor=2,type=f64" for n in (5, 7)])
        for case in cases.values():
            self.assertEqual(set(case["variants"]), {"quick-wait=30_stream", "quick-wait=30_graph"})
        self.execute(SWEEP, "verify", self.run_folder, "--strict")

    def test_one_wrong_configuration_fails_alone_and_shows_in_the_overview(self):
        text = self.sweep("--axis", "wait=13,20", "--case", "*f32", "--rounds", 1, code=1)
        self.assertRegex(text, "quick-wait=20 +FAIL")
        case = json.loads((self.run_folder / "summary.json").read_text())["cases"][CASES[0]]
        self.assertEqual({twin[-9:-6] for twin in case["variants"] if "graph" in twin}, {"=20"})

    def test_a_bad_axis_value_or_pattern_lists_what_exists_and_runs_nothing(self):
        for options, message in [
            (("--axis", "m=4"), "the axes are factor (1.5), n (16, 32), type (f32, f64)"),
            (("--axis", "n=four"), "integers such as 16, 32"),
            (("--axis", "n="), "integers such as 16, 32"),
            (("--axis", "factor=nan"), "numbers such as 1.5"),
            (("--axis", "type=f16"), "takes only f32, f64"),
            (("--axis", "n"), "NAME=V1,V2"),
            (("--case", "scale-n=64*"), CASES[0]),
            (("--case", "scale-n=16"), "scale-n=<integer>,factor=<number>,type=<f32|f64>"),
            (("--case", "scale-n=32,factor=1.5,type=f64"), "it is too wide"),
            (("--case", CASES[0], "--axis", "n=8"), "contradict"),
            (("--variant", "fast*"), "quick-wait=21"),
        ]:
            with self.subTest(options):
                self.assertIn(message, self.sweep(*options, code=2))
                self.assertFalse(self.run_folder.exists())

    def test_verify_finds_an_edited_winner_or_axis(self):
        self.sweep("--case", CASES[0], "--rounds", 1)
        copy = self.copy(self.run_folder)
        with edit_json(copy / "summary.json") as summary:
            summary["cases"][CASES[0]]["best_configurations"]["slow"]["best"] = "slow-wait=5"
        self.assert_caught(copy, "best_configurations.slow.best")
        copy = self.copy(self.run_folder)
        with h5py.File(copy / f"cases/{CASES[0]}.h5", "r+") as case:
            case["twins/slow-wait=20_graph/axes"].attrs["wait"] = 100
        reseal(copy)
        self.assert_caught(copy, "not named after the values of its axes")
