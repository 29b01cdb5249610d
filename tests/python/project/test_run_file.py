"""What CTest is told about a file of Python tests."""

import os
import subprocess
import sys

from support import ROOT, ProgramTest

CLASS = "import unittest\nclass Tests(unittest.TestCase):\n"
PASSES = "    def test_a(self): pass\n"
SKIPS = "    def test_b(self): self.skipTest('no GPU')\n"
FAILS = "    def test_c(self): self.fail('planted')\n"


class RunFile(ProgramTest):
    def check(self, python, runner, missing):
        for code, expected, words in [
            (CLASS + PASSES + SKIPS, 0, "no GPU"),
            (CLASS + SKIPS, 77, "no GPU"),
            (CLASS + PASSES + SKIPS + FAILS, 1, "planted"),
            (missing + CLASS + PASSES, 1, "No module named 'absent'"),
            ("", 1, ""),
        ]:
            (self.scratch / "test_it.py").write_text(code)
            command = [
                python,
                "-B",
                ROOT / "tests/run_file.py",
                runner,
                self.scratch / "test_it.py",
            ]
            done = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(done.returncode, expected, done)
            self.assertIn(words, done.stdout + done.stderr)

    def test_a_file_is_skipped_only_if_nothing_ran_and_fails_without_a_package(self):
        self.check(sys.executable, "unittest", "import absent\n")

    def test_so_is_a_file_for_pytest(self):
        if not (python := os.environ.get("KERNELPROOF_MODULE_PYTHON")):
            self.skipTest("built without the Python module")
        self.check(python, "pytest", "import pytest\npytest.importorskip('absent')\n")
