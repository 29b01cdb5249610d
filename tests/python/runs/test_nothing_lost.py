"""Output that cannot be written, limits, interruptions, and files that must not be replaced."""

import json
import os
import resource
import shutil
import subprocess

from support import KERNELPROOF, ROOT, ProgramTest, edit_json, manifest_of, reseal

STORED = ROOT / "tests/fixtures/run-v1"
SHORT = ["--device", "cpu", "--rounds", "2", "--case", "row-2x8", "--case", "row-3x8"]


class NothingLost(ProgramTest):
    def setUp(self):
        super().setUp()
        self.run_folder = shutil.copytree(STORED, self.scratch / "run")

    def test_a_run_outlives_its_standard_output(self):
        reader, broken = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, broken)
        with open("/dev/full", "w") as full:
            streams = {
                "broken": {"stdout": broken},
                "full": {"stdout": full},
                "closed": {"preexec_fn": lambda: os.close(1)},
            }
            for name, stream in streams.items():
                words = [KERNELPROOF, "run", *SHORT, "--out", self.scratch / name]
                done = subprocess.run(words, stderr=subprocess.PIPE, text=True, **stream)
                self.assertEqual(done.returncode, 2, name)
                self.assertIn("the run itself is finished", done.stderr)
                self.execute(KERNELPROOF, "verify", "--strict", self.scratch / name)

    def test_no_output_option_replaces_evidence_a_pipe_or_a_link(self):
        run, before = self.run_folder, manifest_of(self.run_folder)
        flat = self.export(run, "flat")
        os.mkfifo(self.scratch / "pipe.html")
        (self.scratch / "link.html").symlink_to(self.scratch / "elsewhere")
        (self.scratch / "alias").symlink_to(run)
        evidence = [run / entry["path"] for entry in before] + [run / "manifest.json"]
        evidence += [self.scratch / "alias/report.html", next(flat.rglob("metadata.jsonl"))]
        for out in [*evidence, self.scratch / "pipe.html", self.scratch / "link.html"]:
            cause = "evidence" if out in evidence else "name a regular file"
            for words in (
                ["trace", run, "--perfetto"],
                ["report", run, "--out"],
                ["export", run, "--to", "csv", "--out"],
            ):
                self.assertIn(cause, self.execute(KERNELPROOF, *words, out, code=2))
        self.assertEqual(manifest_of(run), before)
        for _ in range(2):
            self.execute(KERNELPROOF, "trace", run, "--perfetto", run / "timeline.json")

    def test_a_killed_export_or_merge_does_not_block_the_retry(self):
        shard = self.measure("shard", *SHORT[2:], "--shard", "0/1")
        for words in (["export", shard, "--to", "flat"], ["merge", shard]):
            out = self.scratch / words[0]
            # What a kill leaves: part of the result, in the hidden folder.
            shutil.copytree(shard / "cases", out / ".contents.partial/cases")
            self.execute(KERNELPROOF, *words, "--out", out)
            self.execute(KERNELPROOF, "verify", "--strict", out)
            self.assertEqual(list(out.glob(".*")), [])
            self.assertIn("not an empty", self.execute(KERNELPROOF, *words, "--out", out, code=2))

    def test_verify_under_a_limit_does_not_call_the_run_damaged(self):
        codes = set()
        for most in range(4, 24):
            done = subprocess.run(
                [KERNELPROOF, "verify", "--json", self.run_folder],
                capture_output=True,
                preexec_fn=lambda n=most: resource.setrlimit(resource.RLIMIT_NOFILE, (n, n)),
            )
            codes.add(done.returncode)
            found = json.loads(done.stdout)
            self.assertEqual(found["problems"], [], most)
            self.assertEqual(found["ok"], done.returncode == 0)
        self.assertEqual(codes, {0, 3})

    def test_file_names_in_messages_are_printable(self):
        name = self.scratch / "a\x1b[2J\nb"
        for words in (["show"], ["verify"], ["trace"], ["history"], ["run", "--input"]):
            message = self.execute(KERNELPROOF, *words, name, code=2)
            self.assertIn("a_[2J_b", message)
        shutil.copytree(STORED, name)
        for words in (
            ["show", name],
            ["history", name],
            ["report", name, "--out", f"{name}.html"],
            ["export", name, "--to", "csv", "--out", f"{name}.csv"],
        ):
            self.assertIn("a_[2J_b", self.execute(KERNELPROOF, *words))

    def test_a_run_may_have_more_keys_and_other_words_but_not_other_figures(self):
        run = self.run_folder
        with edit_json(run / "run.json") as record:
            record["settings"]["later"] = 1
        with edit_json(run / "summary.json") as summary:
            summary["cases"]["row-3x40"] |= {"later": 1, "warnings": ["In other words"]}
        reseal(run)
        found = json.loads(self.execute(KERNELPROOF, "verify", "--json", run))
        self.assertIn('"later" in summary.json', found["unchecked"][0])
        with edit_json(run / "summary.json") as summary:
            summary["cases"]["row-3x40"]["comparisons"][0]["verdict"] = "astounding"
        reseal(run)
        self.assertIn("verdict", self.execute(KERNELPROOF, "verify", run, code=1))
