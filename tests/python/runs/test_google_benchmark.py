"""Programs of BENCHMARK() functions, and Google Benchmark's flags."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
from support import BIN, KERNELPROOF, Spoiling, edit_json

RELINKED = BIN / "relinked-benchmark"
OWN_ROWS = BIN / "own-rows-relinked"
CASE = "google-benchmark"
QUICKLY = "--benchmark_min_time=0.001"
MANUAL = "manual/100/manual_time"
NAMES = [
    MANUAL,
    "manual/250/manual_time",
    "fill<const char*>/n:8",
    "fill<int>/64/repeats:3/threads:2",
    "Prepared/reads",
    "troubled",
]


class GoogleBenchmark(Spoiling):
    def call(self, program, *words, code=0, **variables):
        done = subprocess.run(
            [program, *map(str, words)],
            cwd=self.scratch,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done

    def rows(self, program, *flags, **more):
        done = self.call(program, QUICKLY, "--benchmark_format=json", *flags, **more)
        return json.loads(done.stdout)["benchmarks"]

    def store(self, name, *options, **more):
        self.call(
            RELINKED, "run", "--min-time", 0.001, "--rounds", 8, "--out", name, *options, **more
        )
        return self.scratch / name

    def test_with_no_arguments_it_runs_its_benchmarks_into_a_stored_run(self):
        for program in (RELINKED, BIN / "relinked-own-main"):
            done = self.call(program, code=1, BENCHMARK_MIN_TIME="0.001")
            self.assertRegex(done.stdout, f"{MANUAL} +100 us .* per/call=7 a label")
            self.assertIn("ERROR OCCURRED: 'no such device'", done.stdout)
            self.assertIn("5 Google Benchmark functions, which nothing checks", done.stderr)
            (run,) = (self.scratch / "results").iterdir()
            shown = self.call(program, "show", run, code=1).stdout
            self.assertIn("troubled reported an error: no such device", shown)
            shutil.rmtree(run)

    def test_every_idiom_keeps_its_meaning(self):
        rows = {row["name"]: row for row in self.rows(RELINKED, code=1)}
        self.assertEqual([name for name in rows if name in NAMES], NAMES)
        manual = rows[NAMES[1]]
        self.assertAlmostEqual(manual["real_time"], 250)
        self.assertAlmostEqual(manual["bytes_per_second"], 4e6, 2)
        self.assertEqual((manual["time_unit"], manual["per/call"]), ("us", 7))
        self.assertEqual(
            (rows[NAMES[3] + "_mean"]["threads"], rows[NAMES[3]]["repetitions"]), (2, 3)
        )
        self.assertTrue(rows["troubled"]["error_occurred"])

    def test_the_rounds_are_shuffled_by_the_seed_whatever_the_environment_says(self):
        def orders(run):
            with h5py.File(run / f"cases/{CASE}.h5") as case:
                return [list(samples["order"]) for samples in case["samples"].values()]

        first = orders(self.store("a", code=1))
        self.assertTrue(all(len(set(order)) > 1 for order in first))
        same = orders(
            self.store("b", code=1, BENCHMARK_ENABLE_RANDOM_INTERLEAVING="1", BENCHMARK_FILTER="x")
        )
        self.assertEqual([order[:8] for order in first], [order[:8] for order in same])
        self.assertNotEqual(first[0][:8], orders(self.store("c", "--seed", 2, code=1))[0][:8])

    def test_the_other_commands_take_the_run(self):
        old = self.store("old", "--variant", "manual*")
        new = self.store("new", "--variant", "manual*", MANUAL_US="250")
        self.assertIn(f"{CASE}  unchecked", self.call(KERNELPROOF, "show", old).stdout)
        found = self.verify(old)
        self.assertEqual((found["proved"], len(found["weak"])), (["nothing"], 1))
        self.verify(old, "--strict", code=1)
        self.call(
            RELINKED,
            QUICKLY,
            "--benchmark_filter=manual",
            "--benchmark_out=old.json",
            "--benchmark_repetitions=8",
        )
        for base in (old, old / "benchmark.json", "old.json"):
            changes = json.loads(
                self.call(KERNELPROOF, "compare", base, new, "--json", code=1).stdout
            )
            slower = [row["name"] for row in changes["results"] if row["verdict"] == "regression"]
            self.assertEqual(slower, [MANUAL])
        self.assertIn(MANUAL, self.call(KERNELPROOF, "history", old, new).stdout)
        self.assertIn("2 Google Benchmark functions, unchecked", (old / "report.html").read_text())
        row = next(csv.DictReader(self.export(old, "csv").read_text().splitlines()))
        self.assertEqual((row["variant"], row["counter:per/call"]), (MANUAL, "7"))
        options = ("--variant", MANUAL, "--min-time", 0.001, "--rounds", 6)
        both = self.call(
            KERNELPROOF, "ab", RELINKED, RELINKED, "--pairs", 6, "--json", "--", *options
        )
        self.assertEqual([row["name"] for row in json.loads(both.stdout)["results"]], [MANUAL])

    def test_verify_finds_an_edited_time_or_counter(self):
        run = self.store("run", "--variant", MANUAL)
        for group in ("samples/*/real_time_us", "counters/*/per%2Fcall"):
            copy = self.copy(run)
            with h5py.File(copy / f"cases/{CASE}.h5", "r+") as case:
                case[group.replace("*", MANUAL.replace("/", "%2F"))][:] = 1
            self.assert_caught(copy, "")
        copy = self.copy(run)
        with edit_json(copy / "summary.json") as summary:
            summary["cases"][CASE]["proof"]["weak"] = []
        self.assert_caught(copy, "weak")

    def test_a_function_that_throws_or_crashes_fails_alone_and_is_named(self):
        for fault, cause in (("THROW", "told to throw"), ("CRASH", "crashed with signal 6")):
            done = self.call(RELINKED, QUICKLY, "--benchmark_format=json", code=1, **{fault: "1"})
            names = {row["run_name"] for row in json.loads(done.stdout)["benchmarks"]}
            self.assertEqual(names, set(NAMES) - {"troubled"})
            self.assertRegex(done.stderr, f"troubled: warming up: .*{cause}")
        self.verify(self.store("run", "--processes", 2, code=1, CRASH="1"))

    def test_a_relinked_program_gives_the_rows_that_it_gives_unrelinked(self):
        def form(row):
            measured = ["cpu_time", "cpu_coefficient", "rms", "iterations"]
            if row["name"].endswith("_stddev") and "counted" not in row["name"]:
                measured.append("real_time")  # Of equal times, it is the library's rounding.
            return {
                key: round(value, 3) if isinstance(value, float) else value
                for key, value in row.items()
                if key not in measured or (key == "iterations" and "iterations:" in row["name"])
            }

        def rows(program, flags):
            words = (QUICKLY, "--benchmark_format=json", "--benchmark_out=o.json", *flags)
            texts = self.call(program, *words).stdout, (self.scratch / "o.json").read_text()
            return [[form(row) for row in json.loads(text)["benchmarks"]] for text in texts]

        for flags in ((), ("--benchmark_repetitions=3",)):
            for plain, ours in zip(rows(BIN / "own-rows-plain", flags), rows(OWN_ROWS, flags)):
                self.assertEqual([row["name"] for row in ours], [row["name"] for row in plain])
                self.assertEqual(ours, plain)

    def test_a_function_that_sets_its_iterations_runs_once_in_each_process(self):
        options = ("--processes", 2, "--repetitions", 3, "--min-time", 0.001, "--out", "run")
        done = self.call(OWN_ROWS, "run", *options, SAY_CALLS="1")
        self.assertEqual(done.stderr.count("counted was called"), 2 * 2 * 3)
        self.verify(self.scratch / "run")
        self.call(OWN_ROWS, "run", "--variant", "counted*", "--out", "alone")
        self.verify(self.scratch / "alone")

    def test_each_filter_of_main_stores_its_run_and_a_reporter_says_why_none_is(self):
        done = self.call(OWN_ROWS, QUICKLY, "--benchmark_filter=hidden", MAIN="filters")
        names = re.findall("^(counted|grows|hidden)/", done.stdout, re.M)
        self.assertEqual(names, ["counted"] * 2 + ["grows"] * 8)
        runs = sorted((self.scratch / "results").iterdir())
        self.assertEqual(len(runs), 2)
        self.assertNotIn("counted", self.call(KERNELPROOF, "show", runs[1]).stdout)
        refusal = self.call(KERNELPROOF, "ab", OWN_ROWS, OWN_ROWS, code=2, MAIN="filters").stderr
        self.assertIn("only its first call", refusal)
        done = self.call(OWN_ROWS, QUICKLY, "--benchmark_filter=counted", MAIN="reporter")
        self.assertEqual(len(json.loads(done.stdout)["benchmarks"]), 2)
        self.assertIn("a reporter of its own", done.stderr)

    def test_they_share_a_program_with_workloads(self):
        shared = BIN / "kernelproof-sweep"
        twin = "scale-n=16,factor=1.5,type=f32/quick-wait=20_graph"
        rows = self.rows(shared, "--benchmark_filter=16.*f32/quick-wait=20_graph|manual/100")
        self.assertEqual([row["name"] for row in rows], [twin, MANUAL])
        (run,) = (self.scratch / "results").iterdir()
        self.assertRegex(self.call(shared, "verify", run).stdout, "right outputs from 2 twins")

    def test_every_program_answers_to_the_flags(self):
        listed = self.call(RELINKED, "--benchmark_list_tests", "--benchmark_filter=-^[mt]")
        self.assertEqual(listed.stdout.splitlines(), NAMES[2:5])
        name = self.call(KERNELPROOF, "--benchmark_list_tests=true").stdout.splitlines()[0]
        flags = (
            f"--benchmark_filter=^{name}$",
            "--benchmark_repetitions=2",
            "--benchmark_out=o.csv",
        )
        rows = self.rows(KERNELPROOF, *flags, "--benchmark_out_format=csv")
        names = [name + end for end in ("", "", "_mean", "_median", "_stddev", "_cv")]
        self.assertEqual([row["name"] for row in rows], names)
        self.assertAlmostEqual(
            2 * rows[2]["real_time"], rows[0]["real_time"] + rows[1]["real_time"]
        )
        self.assertIn(f'"{name}_mean",2,', (self.scratch / "o.csv").read_text())
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["o.csv"])

    def test_a_bad_flag_is_named_before_anything_runs(self):
        for flag, message in [
            ("--benchmark_filter=nothing", "Prepared/reads"),
            ("--benchmark_filter=(", "no regular expression"),
            ("--benchmark_format=xml", "console or json or csv"),
            ("--benchmark_min_time=fast", "expected a number"),
            ("--benchmark_repetitions", "needs a value"),
            ("--benchmark_speed=1", "--benchmark_list_tests"),
            ("--benchmark_out=absent/o.json", "No such file"),
        ]:
            self.assertIn(message, self.call(RELINKED, flag, code=2).stderr)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_compare_py_runs_two_programs(self):
        script = Path("/usr/share/benchmark/compare.py")
        if not script.exists():
            self.skipTest("compare.py is not installed")
        words = (script, "--no-color", "benchmarks", RELINKED, RELINKED, QUICKLY)
        done = self.call(
            sys.executable, *words, "--benchmark_repetitions=9", "--benchmark_filter=manual"
        )
        self.assertRegex(done.stdout, MANUAL + r"_median +[-+]0\.0000")
