"""`main`, the command and the pytest fixture."""

import json
import re
from pathlib import Path

import kernelproof as kp
import numpy as np

SCRIPT = """
import os, time
import kernelproof as kp, numpy as np

def double(x):
    if len(x) == 13 and x.dtype == np.float32:
        os.abort()
    assert os.environ.get("OMP_NUM_THREADS") == "1"
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
    time.sleep(SECONDS)
    return 2 * x

inputs = lambda n: np.random.randn(n).astype(np.float32)
kp.main(double, inputs, lambda x: 2 * x, axes={"n": [8]}, name="double")
"""
TESTS = """
import sys
import kernelproof as kp, numpy as np

def test_right(kernelproof):
    kernelproof(lambda x: x + x, lambda: np.random.randn(8), lambda x: 2 * x, rounds=1)

def unable(*_):
    raise kp.Unavailable("no tensor cores")

def test_nothing_runs(kernelproof):
    kernelproof(unable, lambda: np.random.randn(8), lambda x: 2 * x, rounds=1)

def test_no_case(kernelproof):
    kernelproof(np.abs, unable, np.abs, rounds=1)

def test_exits(kernelproof):
    kernelproof(lambda x: sys.exit(0), lambda: np.random.randn(8), lambda x: 2 * x, rounds=1)

def test_wrong(kernelproof):
    kernelproof(lambda x: x * x, lambda: np.random.randn(8), lambda x: 2 * x, rounds=1)
"""


def script(name, seconds):
    Path(name).write_text(SCRIPT.replace("SECONDS", str(seconds)))
    return name


def test_a_script_has_the_command_line_and_a_crash_costs_one_case(execute):
    name = script("double.py", 0)
    assert "axis n: 8" in execute(name, "list")
    execute(
        name, "run", "--axis", "n=13,4", "--rounds", 2, "--out", "run", code=1, OMP_NUM_THREADS="1"
    )
    cases = json.loads(Path("run/summary.json").read_text())["cases"]
    assert [case["status"] for case in cases.values()] == ["error", "pass"]
    found = json.loads(execute(name, "verify", "run", "--json", OMP_NUM_THREADS="1"))
    assert (found["problems"], found["outputs_rechecked"]) == ([], 2)


def test_ab_takes_two_scripts(execute):
    old, new = script("old.py", 0), script("new.py", 0.002)
    options = ("--pairs", 1, "--json", "--", "--rounds", 6, "--batch", 1)
    found = execute("-m", "kernelproof", "ab", old, new, *options, code=1, OMP_NUM_THREADS="1")
    result = json.loads(found)["results"][0]
    assert result["name"] == "double-n=8/double_stream" and result["verdict"] == "regression"


def test_the_command_runs_the_built_in_workloads(execute):
    assert "fused" in execute(
        "-m", "kernelproof", "run", "--case", "row-2x8", "--rounds", 1, "--out", "run"
    )
    assert "The evidence holds" in execute("kernelproof", "verify", "run")


def test_the_fixture_fails_the_test_of_a_wrong_function(execute):
    Path("test_mine.py").write_text(TESTS)
    words = "-m", "pytest", "-p", "kernelproof.pytest_plugin", "test_mine.py"
    text = execute(*words, code=1, COLUMNS="100")
    assert "2 failed, 1 passed, 2 skipped" in text
    assert "wrong on the given inputs" in text and "SystemExit" in text
    assert re.search(r"FAILED .*test_wrong - Failed: lambda is wrong: result\[\d\] = ", text)


def test_a_run_in_which_nothing_ran_is_not_ok_and_holds_no_path():
    def unable(x):
        raise kp.Unavailable("no file:///home/ada/lib.so")

    run = kp.bench(unable, lambda: np.random.randn(8), np.abs, out="run")
    for each in (run, kp.load("run")):
        assert (each.ok, each.exit_code, each.findings[-1]["kind"]) == (False, 3, "nothing_timed")
    assert not kp.verify(run)["ok"] and "ada" not in Path("run/summary.json").read_text()


def test_a_variant_that_exits_fails_its_script(execute):
    Path("exits.py").write_text(SCRIPT.replace("time.sleep(SECONDS)", "raise SystemExit(0)"))
    assert "SystemExit" in execute("exits.py", code=1, OMP_NUM_THREADS="1")


def test_importing_the_package_imports_no_framework(execute):
    code = "import sys, kernelproof; print({'torch', 'jax', 'pandas', 'pytest'} & set(sys.modules))"
    assert execute("-c", code) == "set()\n"
