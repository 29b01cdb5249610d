"""Runs the built programs for the tests that read their files with other people's tools."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNELPROOF = Path(os.environ.get("KERNELPROOF_BIN", ROOT / "build" / "bin")) / "kernelproof"


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def execute(self, *words, code=0):
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stderr if code == 2 else done.stdout

    def shared_data(self, name):
        if "KERNELPROOF_TEST_DATA" not in os.environ:
            self.skipTest("KERNELPROOF_TEST_DATA names no folder of real files")
        return Path(os.environ["KERNELPROOF_TEST_DATA"]) / name

    def measure(self, name, *options):
        self.execute(KERNELPROOF, "run", "--device", "cpu", "--out", self.scratch / name, *options)
        return self.scratch / name
