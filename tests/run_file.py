"""Runs one file of Python tests for CTest. Usage: run_file.py unittest|pytest FILE.

The file counts as skipped only if it has tests and every one was skipped. One that cannot be
imported fails, even through pytest.importorskip, and the output names the missing package.
"""

import sys
import unittest
from pathlib import Path

SKIPPED = 77


def with_unittest(path):
    passed = []

    class Result(unittest.TextTestResult):
        def addSuccess(self, test):
            super().addSuccess(test)
            passed.append(test)

    sys.path[:0] = [str(path.parent), str(path.parents[1])]
    tests = unittest.defaultTestLoader.loadTestsFromModule(__import__(path.stem))
    result = unittest.TextTestRunner(resultclass=Result, verbosity=2).run(tests)
    return result.wasSuccessful() and tests.countTestCases() > 0, passed


def with_pytest(path):
    import pytest

    passed = []

    class Plugin:
        def pytest_runtest_logreport(self, report):
            if report.when == "call" and report.passed:
                passed.append(report)

    return pytest.main(
        ["-q", "-rfEs", "-p", "no:cacheprovider", str(path)], [Plugin()]
    ) == 0, passed


if __name__ == "__main__":
    run = {"unittest": with_unittest, "pytest": with_pytest}[sys.argv[1]]
    ok, passed = run(Path(sys.argv[2]).resolve())
    sys.exit(1 if not ok else 0 if passed else SKIPPED)
