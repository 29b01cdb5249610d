"""ab, on programs that are wrapped in scripts, as CI often has them."""

import json

import h5py
import numpy as np
from support import BIN, KERNELPROOF, ProgramTest

PLANTED = BIN / "kernelproof-planted"
SMALL = ("--", "--device", "cpu", "--case", "row-20x200", "--variant", "slowed", "--batch", "1")


class Ab(ProgramTest):
    def script(self, name, before, program=PLANTED, after=""):
        path = self.scratch / name
        path.write_text(f'#!/bin/sh\n{before}\nexec {program} "$@" {after}\n')
        path.chmod(0o755)
        return path

    def ab(self, *words, code=0):
        found = json.loads(self.execute(KERNELPROOF, "ab", "--json", *words, code=code))
        return found, {result["name"]: result for result in found["results"]}

    def test_rounds_alternate_between_two_living_runs_although_their_plans_differ(self):
        log = self.scratch / "log"
        old = self.script("old one", f"export PLANTED_LOG={log} SIDE=o", after="--case row-2x9")
        new = self.script("new;", f"export PLANTED_LOG={log} SIDE=n")
        options = ("--", "--device", "cpu", "--case", "row-3x9", "--variant", "logged")
        found, results = self.ab(old, new, "--pairs", "1", "--threshold", "1e6", *options, code=1)
        self.assertTrue(found["in_turns"])
        self.assertEqual(results["row-2x9/logged_graph"]["verdict"], "missing")
        self.assertEqual(results["row-3x9/logged_graph"]["samples_needed"], 6)
        self.assertGreaterEqual(log.read_text().count("on") + log.read_text().count("no"), 21)

    def test_it_stops_by_itself_on_a_clear_regression_and_keeps_runs_that_verify(self):
        old, new = self.script("old", ""), self.script("new", "export SLOWDOWN=100")
        found, results = self.ab(old, new, "--out", self.scratch / "kept", *SMALL, code=1)
        result = results["row-20x200/slowed_graph"]
        self.assertEqual(result["verdict"], "regression")
        self.assertGreater(result["interval"][0], 1)
        self.assertLessEqual(found["significance"], 0.03 / len(results))
        self.execute(PLANTED, "verify", self.scratch / "kept" / "new-5", "--strict")

    def test_it_shows_the_percentiles_of_the_calls_and_judges_each(self):
        old, new = self.script("old", ""), self.script("new", "export STALLS=1")
        kept = self.scratch / "kept"
        options = ("--pairs", "6", "--threshold", "1e6", "--out", kept, *SMALL)
        _, results = self.ab(old, new, *options, "--variant", "stalling")
        calls = []
        for path in kept.glob("new-*/cases/*.h5"):
            with h5py.File(path) as case:
                calls.extend(case["samples/stalling_graph/device_single_us"])
        result = results["row-20x200/stalling_graph"]
        self.assertEqual(list(result["new"].values()), list(np.percentile(calls, [10, 50, 90])))
        self.assertEqual(list(result["quantiles"]), ["p10", "median", "p90"])
        for each in result["quantiles"].values():
            self.assertLess(each["interval"][0], each["interval"][1])

    def test_a_program_that_takes_no_turns_is_refused_with_the_cause(self):
        log = self.scratch / "log"
        log.touch()
        old, new = self.script("old", "unset KERNELPROOF_TURNS"), self.script("new", "")
        self.assertIn("took no turns", self.execute(KERNELPROOF, "ab", old, new, *SMALL, code=2))
        refusal = self.execute(KERNELPROOF, "ab", old, new, "--", "--case", "x", code=2)
        self.assertIn("no such workload", refusal)
        self.assertIn("cannot run", self.execute(KERNELPROOF, "ab", log, log, code=2))

    def test_running_out_of_memory_side_by_side_falls_back_to_whole_runs(self):
        mark = self.scratch / "mark"
        new = self.script(
            "new", f'test -e {mark} || {{ touch {mark}; {PLANTED} "$@"; rm -r "$3"; exit 3; }}'
        )
        found, _ = self.ab(PLANTED, new, "--pairs", "1", "--threshold", "1e6", *SMALL)
        self.assertIn("the memory ran out", found["notes"][0])
        self.assertFalse(found["in_turns"])

    def test_a_loosened_tolerance_fails_and_a_base_that_timed_nothing_is_an_error(self):
        declared = BIN / "kernelproof-declared"
        options = ("--pairs", "1", "--threshold", "1e6", "--", "--case", "mixed-2x5", "--variant")
        new = self.script("new", "export DECLARED=lenient", declared)
        found, _ = self.ab(declared, new, *options, "right", code=1)
        self.assertEqual(
            {f["kind"] for f in found["findings"] if f["severity"] != "warning"}, {"loosened"}
        )
        refusal = self.execute(KERNELPROOF, "ab", declared, new, *options, "off", code=2)
        self.assertIn("the base timed nothing (mixed-2x5/off_stream: wrong on the given", refusal)

    def test_a_hung_google_benchmark_program_is_waited_for_once(self):
        plain, log = BIN / "plain-benchmark", self.scratch / "log"
        hang = f'case "$*" in *"^slowed"*) printf x >>{log}; sleep 999;; esac'
        options = (
            "--pairs",
            "2",
            "--timeout",
            "3",
            "--threshold",
            "1e6",
            "--",
            "--benchmark_filter=slowed|/500$",
        )
        _, results = self.ab(plain, self.script("new", hang, plain), *options, code=1)
        self.assertIn("hung, or took over 3 s", results["slowed<(a+b)[2]>/4000"]["reason"])
        self.assertEqual((log.read_text(), results["steady/500"]["new_samples"]), ("x", 2))
        stuck = self.script("stuck", "sleep 999", plain)
        for pair in ((plain, stuck), (stuck, plain)):
            self.assertIn("hung", self.execute(KERNELPROOF, "ab", *pair, *options, code=2))

    def test_a_variant_that_lacks_memory_is_tried_again_with_the_other_side_gone(self):
        options = ("--pairs", "1", "--threshold", "1e6", *SMALL, "--variant", "greedy")
        found, _ = self.ab(PLANTED, PLANTED, *options, code=1)
        self.assertIn("the memory ran out", found["notes"][0])

    def test_plain_google_benchmark_programs_alternate_by_benchmark(self):
        plain = BIN / "plain-benchmark"
        options = ("--pairs", "3", "--", "--benchmark_filter=slowed|/500$")
        for variable, verdict in (("SLOWDOWN=900", "regression"), ("CRASH=1", "failed")):
            new = self.script("new", f"export {variable}", plain)
            _, results = self.ab(plain, new, *options, code=1)
            self.assertEqual(list(results), ["slowed<(a+b)[2]>/4000", "steady/500"])
            self.assertEqual(results["slowed<(a+b)[2]>/4000"]["verdict"], verdict)
