"""Large arrays: what is stored of them, and what is not copied."""

import kernelproof as kp
import numpy as np
import pytest

LARGE = (1 << 20) + 3  # With its result, just past 8 MiB of float32.


def noise(n=LARGE):
    return np.random.randn(n).astype(np.float32)


def stored(**more):
    run = kp.bench(np.tanh, noise, np.tanh, axes={"n": [9, LARGE]}, rounds=2, stress=False, **more)
    assert run.ok and not run.weak
    return run, sorted(path.stem for path in (run.path / "tensors").iterdir())


def test_without_out_a_large_case_keeps_only_hashes(execute):
    run, kept = stored()
    assert kept == ["tanh-n=9"]
    said = " ".join(execute("kernelproof", "verify", run.path).split())
    assert "the outputs of the large cases, of which this run kept only hashes" in said
    assert "All that was checked is intact" in said


@pytest.mark.parametrize("more", [{"out": "run"}, {"tensors": "all"}])
def test_a_large_case_is_kept_on_request(more):
    assert stored(**more)[1] == [f"tanh-n={LARGE}", "tanh-n=9"]


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_reference_may_write_each_result_into_the_same_array(tried, library):
    xp = pytest.importorskip(library)
    rooms = {}

    def reference(x):
        return xp.tanh(x, out=rooms.setdefault(x.dtype, xp.empty_like(x)))

    found = tried(
        {"right": xp.tanh, "wrong": lambda x: xp.tanh(x) * 1.001},
        lambda: xp.asarray(noise(999)),
        reference,
    )
    assert found.passing == ["right"]
    assert "result[" in found.reasons["wrong"] and "times what rounding" in found.reasons["wrong"]
    assert not found.run.weak


@pytest.mark.parametrize("at", [0, 2 * LARGE + 1, -1])
def test_one_wrong_element_of_a_late_call_is_found_where_the_result_lies(tried, at):
    calls = []

    def fades(x):
        y = np.negative(x)
        calls.append(None)
        y[at] += len(calls) > 5
        return y

    found = tried(fades, lambda: noise(4 * LARGE), np.negative, stress=False)
    assert "a call was wrong, though the gated call was right" in found.reasons["it"]
    assert f"result[{at % (4 * LARGE)}]" in found.reasons["it"]


def test_a_forked_process_is_told_from_a_new_one(execute):
    script = """
import os
from kernelproof.pytorch.threads import is_forked
assert not is_forked()
if os.fork() == 0:
    os._exit(7 if is_forked() else 0)
print("status", os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert "status 7" in execute("-c", script)
