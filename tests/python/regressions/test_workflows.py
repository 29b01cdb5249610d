"""The example workflows' own steps, in a repository that is not kernelproof's."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

from support import BIN, KERNELPROOF, ROOT, SMALL, ProgramTest

# Its "build" is a script around a program that is built already.
PROJECT = """cmake_minimum_required(VERSION 3.20)
project(theirs NONE)
file(COPY axpy DESTINATION .)
add_custom_target(theirs)
file(CREATE_LINK axpy ${CMAKE_BINARY_DIR}/theirs SYMBOLIC)
"""


class Workflows(ProgramTest):
    def setUp(self):
        super().setUp()
        self.origin = self.scratch / "origin"
        self.origin.mkdir()
        (self.origin / "CMakeLists.txt").write_text(PROJECT)
        self.git("init")

    def git(self, *words):
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.com")
        return self.execute("git", "-C", self.origin, *identity, *words).strip()

    def commit(self, variables=""):
        program = self.origin / "axpy"
        program.write_text(f'#!/bin/sh\n{variables} exec {BIN}/kernelproof-planted "$@"\n')
        program.chmod(0o755)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "a change")
        return self.git("rev-parse", "HEAD")

    def work(self, workflow, checkouts, options):
        """Returns the job's folder, and whether it passed."""
        job = self.scratch / f"job{len(list(self.scratch.iterdir()))}"
        for folder, commit in checkouts.items():
            self.git("clone", ".", job / folder)
            self.execute("git", "-C", job / folder, "checkout", commit)
        cmake = Path(os.environ.get("CMAKE_COMMAND", "cmake")).parent
        environment = os.environ | {
            "PATH": f"{BIN}:{cmake}:{os.environ['PATH']}",
            "PROGRAM": "theirs",
            "RUN_OPTIONS": f"--device cpu --case row-20x200 --batch 1 {options}",
            "POLICY": "benchmarks.toml",
            "GITHUB_STEP_SUMMARY": "summary.md",
            "GITHUB_RUN_NUMBER": job.name,
            "GITHUB_RUN_ATTEMPT": "1",
        }
        text = (ROOT / "examples" / workflow).read_text()
        for step in re.findall(r"run: \|\n((?: {10}.*\n)+)", text):
            if "apt-get" not in step and "gh pr" not in step:
                words = ["bash", "-eo", "pipefail", "-c", textwrap.dedent(step)]
                if subprocess.run(words, cwd=job, env=environment).returncode != 0:
                    return job, False
        return job, True

    def test_a_pull_request_that_slows_a_kernel_fails_with_a_comment(self):
        checkouts = {"old": self.commit(), "new": self.commit("SLOWDOWN=100")}
        job, passed = self.work("regression.yml", checkouts, "--variant slowed")
        self.assertFalse(passed)
        self.assertIn("Worse than the base: 2 regressions", (job / "comment.md").read_text())

    def test_the_nights_gather_on_a_branch_and_a_wrong_kernel_fails_its_night(self):
        checkouts = {"source": self.commit()}
        for variant in ("fused", "fused", "nan"):
            job, passed = self.work("nightly.yml", checkouts, f"--variant {variant}")
            self.assertEqual(passed, variant == "fused")
        self.assertEqual(len(self.git("ls-tree", "benchmarks").splitlines()), 3)
        self.assertIn("After 3 runs: 2 failing", (job / "nightly.html").read_text())
        self.assertIn("<failure", (job / "nightly.xml").read_text())

    def test_the_filters_give_other_trackers_the_percentiles(self):
        found = self.execute(KERNELPROOF, "history", self.measure("run", *SMALL), "--json")
        (self.scratch / "run.json").write_text(found)
        first = json.loads(found)["benchmarks"][0]
        times = first["points"][0]["time_us"]
        bencher, action = (
            json.loads(
                self.execute("jq", "-f", ROOT / "examples" / name, self.scratch / "run.json")
            )
            for name in ("to_bencher.jq", "to_benchmark_action.jq")
        )
        self.assertAlmostEqual(bencher[first["name"]]["latency"]["upper_value"], 1e3 * times["p90"])
        self.assertEqual((action[0]["name"], action[0]["value"]), (first["name"], times["median"]))
