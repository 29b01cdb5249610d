"""compare, on real runs whose times are then set by the test."""

import json
import re
import shutil
from xml.etree import ElementTree

from support import BIN, HOSTILE, KERNELPROOF, SMALL, ProgramTest, SetTimes


class Regressions(SetTimes):
    def results(self, *words, code=0):
        found = json.loads(self.execute(KERNELPROOF, words[0], "--json", *words[1:], code=code))
        return {result["name"]: result for result in found["results"]}

    def test_a_regression_exits_1_in_every_format_and_an_improvement_0(self):
        source = self.measure("source", *SMALL)
        base, slow = self.with_times(source, "base", 1), self.with_times(source, "slow", 2.2, day=2)
        flat = [self.export(run, "flat") for run in (base, slow)]
        bare = [shutil.copytree(f / "bench" / "row-1x8", f.parent / n) for f, n in zip(flat, "ab")]
        for old, new in [(base, self.export(slow, "review")), (flat[0], slow), flat, bare]:
            graph = list(self.results("compare", old, new, code=1).values())[1]
            self.assertEqual(graph["verdict"], "regression")
            self.assertAlmostEqual(graph["ratio"]["median"], 2.2)
            self.results("compare", new, old)
        self.results("compare", base, slow, "--threshold", "125")
        self.assertIn("understate", self.execute(KERNELPROOF, "compare", base, base))
        several = ("compare", "--base", base, base, "--new", slow, slow)
        self.assertEqual(self.results(*several, code=1)["row-1x8/fused_graph"]["samples_needed"], 3)
        mild = ("compare", base, self.with_times(source, "mild", 1.2))
        self.assertEqual(self.results(*mild)["row-1x8/fused_graph"]["verdict"], "inconclusive")
        self.results(*mild, "--strict", code=1)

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
        runs = self.with_times(source, "base", 1), self.with_times(source, "slow", 2.2)
        text = self.execute(KERNELPROOF, "compare", *runs, "--markdown", code=1)
        shown, folded = text.split("<details>")
        self.assertRegex(
            shown, r"^\*\*Worse than the base.*\n\nBase commit: .* New commit: .* Device: "
        )
        self.assertRegex(
            shown, r"fused_graph \| \*\*regression\*\* \| \+120.0% \| \+\d\d.\d% to \+2"
        )
        self.assertNotIn("fused_stream", shown)
        self.assertIn("fused_stream | same", folded)

    def test_markdown_keeps_names_as_text(self):
        path = self.scratch / "b.json"
        path.write_text(json.dumps({"benchmarks": [{"name": "BM<a|b>*", "real_time": 1}]}))
        self.assertIn(
            r"| BM&lt;a\|b&gt;\* |", self.execute(KERNELPROOF, "compare", path, path, "--markdown")
        )

    def test_a_policy_sets_thresholds_and_renames_and_accepts_and_junit_has_each_row(self):
        def results(name, commit, times):
            entries = [{"name": n, "real_time": t + i / 100} for n, t in times for i in range(12)]
            document = {"context": {"commit": commit}, "benchmarks": entries}
            (self.scratch / name).write_text(json.dumps(document))
            return self.scratch / name

        first, culprit, last = self.commits(3)
        names = ("old-a", HOSTILE, "loose", "meant", "dropped")
        base = results("base.json", first, [(name, 100) for name in names])
        now = results("new.json", last, [("new-a", 100), *((name, 130) for name in names[1:4])])
        policy, junit = self.scratch / "policy.toml", self.scratch / "out.xml"
        policy.write_text(f"""
            threshold = [{{match = "loose", percent = 50}}, {{match = "lose", percent = 9}}]
            rename = [{{from = "old-*", to = "new-*"}}]
            accept = [{{match = "meant", commit = "{culprit[:7]}", why = "exact"}},
                      {{match = "dropped", commit = "{last}", why = "unused"}},
                      {{match = "<img*", commit = "{first}", why = "long ago"}}]""")
        words = ("compare", base, now, "--policy", policy, "--junit", junit)
        found = self.results(*words, code=1)
        self.assertEqual(
            [(name, row["verdict"], row["accepted"]) for name, row in found.items()],
            [
                ("new-a", "same", ""),
                (HOSTILE, "regression", ""),
                ("loose", "same", ""),
                ("meant", "regression", "exact"),
                ("dropped", "missing", "unused"),
            ],
        )
        cases = ElementTree.parse(junit).findall(".//testcase")
        self.assertEqual([case.get("name") for case in cases], list(found))
        self.assertEqual([c.get("name") for c in cases if c.find("failure") is not None], [HOSTILE])
        policy.write_text(policy.read_text().replace(first, culprit))
        self.assertIn('threshold for "lose" matches no', self.execute(KERNELPROOF, *words))
        self.execute(
            KERNELPROOF, "compare", base, self.scratch / "absent", "--junit", junit, code=2
        )
        self.assertIsNotNone(ElementTree.parse(junit).find(".//failure"))
        self.assertIn("overwrite", self.execute(KERNELPROOF, *words[:3], "--junit", base, code=2))

    def commits(self, count):
        git = ("git", "-C", self.scratch, "-c", "user.name=t", "-c", "user.email=t@example.com")
        self.execute(*git, "init")
        for number in range(count):
            self.execute(*git, "commit", "--allow-empty", "-m", number)
        return self.execute(*git, "rev-list", "--reverse", "HEAD").split()

    def test_files_from_cpus_with_other_caches_are_refused_in_either_format(self):
        for form in ("json", "csv"):
            paths = [self.scratch / f"{side}.{form}" for side in ("base", "new")]
            flags = ("--benchmark_filter=/500$", "--benchmark_min_time=0.001")
            flags += (f"--benchmark_out={paths[0]}", f"--benchmark_out_format={form}")
            self.execute(BIN / "plain-benchmark", *flags)
            text, count = re.subn(r'(L1 Data |"size": )', r"\g<1>9", paths[0].read_text())
            if count == 0:
                self.skipTest("Google Benchmark finds no caches here")
            paths[1].write_text(text)
            self.assertIn("caches L1", self.execute(KERNELPROOF, "compare", *paths, code=2))
            self.assertIn("by force", self.execute(KERNELPROOF, "compare", *paths, "--force"))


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
