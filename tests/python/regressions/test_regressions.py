"""compare, ab, history and report, on real runs whose times are then set by the test."""

import json
import re
import shutil
import subprocess

import h5py
import numpy as np
from support import KERNELPROOF, ProgramTest, edit_json, reseal

SMALL = ("--case", "row-1x8", "--variant", "fused", "--batch", "1")
HOSTILE = "<img src=x onerror=document.title='ran'>|*"


class Regressions(ProgramTest):
    def with_times(self, source, name, level, day=1):
        run = shutil.copytree(source, self.scratch / name)
        with h5py.File(run / "cases" / "row-1x8.h5", "r+") as file:
            for twin, scale in (("fused_stream", 1), ("fused_graph", level)):
                for metric in ("host_single_us", "device_single_us"):
                    file[f"samples/{twin}/{metric}"][:] = scale * np.linspace(9.9, 10.1, 21)
        with edit_json(run / "run.json") as record:
            record["started_utc"] = f"2026-01-{day:02}T00:00:00Z"
            record["device"]["index"] = day
        reseal(run)
        return run

    def results(self, *words, code=0):
        found = json.loads(self.execute(KERNELPROOF, words[0], "--json", *words[1:], code=code))
        return {result["name"]: result for result in found["results"]}

    def test_a_regression_exits_1_in_every_format_and_an_improvement_0(self):
        source = self.measure("source", *SMALL)
        base, slow = self.with_times(source, "base", 1), self.with_times(source, "slow", 1.2, day=2)
        flat = [self.export(run, "flat") for run in (base, slow)]
        bare = [shutil.copytree(f / "bench" / "row-1x8", f.parent / n) for f, n in zip(flat, "ab")]
        for old, new in [(base, self.export(slow, "review")), (flat[0], slow), flat, bare]:
            graph = list(self.results("compare", old, new, code=1).values())[1]
            self.assertEqual(graph["verdict"], "regression")
            self.assertAlmostEqual(graph["ratio"]["median"], 1.2)
            self.results("compare", new, old)
        self.results("compare", base, slow, "--threshold", "25")
        self.assertIn("understate", self.execute(KERNELPROOF, "compare", base, base))
        several = ("compare", "--base", base, base, "--new", slow, slow)
        self.assertEqual(self.results(*several)["row-1x8/fused_graph"]["samples_needed"], 6)
        self.results(*several, "--strict", code=1)

    def test_other_settings_are_refused_without_force(self):
        runs = (
            self.measure("a", *SMALL),
            self.measure("b", *SMALL, "--cache", "cold", "--rounds", "2"),
        )
        for paths in (runs, [run / "benchmark.json" for run in runs]):
            self.assertIn(
                "cache warm against cold", self.execute(KERNELPROOF, "compare", *paths, code=2)
            )
            self.results("compare", *paths, "--force", "--threshold", "1e6")

    def test_the_comment_has_the_verdict_and_the_changed_rows_first_and_folds_the_rest(self):
        source = self.measure("source", *SMALL)
        runs = self.with_times(source, "base", 1), self.with_times(source, "slow", 1.2)
        text = self.execute(KERNELPROOF, "compare", *runs, "--markdown", code=1)
        shown, folded = text.split("<details>")
        self.assertRegex(
            shown, r"^\*\*Worse than the base.*\n\nBase commit: .* New commit: .* Device: "
        )
        self.assertRegex(shown, r"fused_graph \| \*\*regression\*\* \| \+20.0% \| \+1\d.\d% to \+2")
        self.assertNotIn("fused_stream", shown)
        self.assertIn("fused_stream | same", folded)

    def test_markdown_keeps_names_as_text(self):
        path = self.scratch / "b.json"
        path.write_text(json.dumps({"benchmarks": [{"name": "BM<a|b>*", "real_time": 1}]}))
        self.assertIn(
            r"| BM&lt;a\|b&gt;\* |", self.execute(KERNELPROOF, "compare", path, path, "--markdown")
        )

    def nightly(self, *options):
        source = self.measure("source", *SMALL, *options)
        levels = [1, 1.01, 1.6, 0.99, 1, 1.01, 1.3, 1.31, 1.29, 1.3]
        return [self.with_times(source, f"day{day}", x, day) for day, x in enumerate(levels, 1)]

    def test_history_sorts_by_time_and_marks_where_a_shift_began(self):
        runs = self.nightly("--label", "branch=main")[::-1]
        found = json.loads(self.execute(KERNELPROOF, "history", *runs, "--json"))
        self.assertEqual([[s["run"] for s in b["shifts"]] for b in found["benchmarks"]], [[], [6]])
        self.assertRegex(
            self.execute(KERNELPROOF, "history", *runs), r"day7 .*branch=main +<- shift"
        )

    def test_the_report_renders_in_chromium_and_labels_stay_text(self):
        runs = self.nightly(
            "--label", f"note={HOSTILE}", "--case", "dag-1-balanced", "--variant", "dag"
        )
        page = self.scratch / "report.html"
        self.execute(KERNELPROOF, "report", *runs, "--against", runs[0], "--out", page)
        self.execute(KERNELPROOF, "report", runs[0], "--out", runs[0] / "report.html", code=2)
        self.assertNotIn(str(self.scratch), (runs[0] / "report.html").read_text())
        self.assertNotRegex(page.read_text(), r"https?:|<script|<link")
        if not shutil.which("chromium"):
            self.skipTest("Chromium is not installed")
        # The page runs no script, so a frame around it measures it.
        frame = self.scratch / "frame.html"
        frame.write_text("""<iframe src=report.html width=360 onload="
            const page = this.contentDocument;
            document.title = JSON.stringify([page.documentElement.scrollWidth <= 360, page.title,
            [...page.images].map(image => image.naturalWidth), page.querySelector('h1').innerText,
            page.body.innerText.includes('note=<img src=x')])"></iframe>""")
        flags = "--headless --no-sandbox --allow-file-access-from-files"
        flags += " --disable-background-networking --dump-dom"
        words = [
            "chromium",
            *flags.split(),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.scratch}/profile",
            frame.as_uri(),
        ]
        dom = subprocess.run(words, capture_output=True, text=True, timeout=120).stdout
        fits, title, images, verdict, is_text = json.loads(re.search("<title>(.*)</title>", dom)[1])
        self.assertEqual(
            (fits, title, images, is_text), (True, "kernelproof report", [400] * 4, True)
        )
        self.assertRegex(verdict, "^Worse than the base: 1 regression.*1 lasting shift")


class RealFiles(ProgramTest):
    def test_real_google_benchmark_files_compare_in_any_unit(self):
        for path in self.shared_data("google-benchmark").iterdir():
            document = json.loads(path.read_text())
            for entry in document["benchmarks"]:
                entry.update(real_time=entry["real_time"] / 1000, time_unit="us")
            (self.scratch / "us.json").write_text(json.dumps(document))
            found = self.execute(KERNELPROOF, "compare", path, self.scratch / "us.json", "--json")
            for result in json.loads(found)["results"]:
                self.assertAlmostEqual(result["ratio"]["median"], 1)
                self.assertEqual(result["new_samples"], 5 if "2018" in path.name else 10)

    def test_each_reported_fault_gets_its_right_result(self):
        for case, done in self.reported("compare"):
            with self.subTest(case["kind"]):
                results = json.loads(done.stdout)["results"]
                names = [r["name"] for r in results if r["verdict"] == "regression"]
                self.assertEqual(len(names), len(case["regressions"]))
                for name, part in zip(names, case["regressions"]):
                    self.assertIn(part, name)

    def test_a_real_nvbench_pair_has_its_88_timed_states_and_no_regression(self):
        files = [self.shared_data("nvbench") / f"axes_{side}.json" for side in ("ref", "cmp")]
        found = json.loads(self.execute(KERNELPROOF, "compare", *files, "--json"))
        self.assertEqual(len(found["results"]), 88)
        self.assertIn("mean, deviation and count", found["notes"][0])
