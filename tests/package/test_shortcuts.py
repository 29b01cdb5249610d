"""Functions that look fast without doing their work."""

import time

import kernelproof as kp
import numpy as np
import pytest


def orbit(x):
    point = x
    for _ in range(3000):
        point = 0.99 * point + 0.01 * x * x + 0.01
    return point


def remembers(key, copies=True):
    known = {}

    def function(x):
        if key(x) not in known:
            known[key(x)] = orbit(x)
        return known[key(x)].copy() if copies else known[key(x)]

    return function


def after_a_few(shortcut):
    calls = []

    def function(x):
        calls.append(x.tobytes())
        return shortcut(x, len(calls)) if calls.count(calls[-1]) > 6 else orbit(x)

    return function


def changes_input(x, _):
    y = orbit(x)
    x[7] /= 2
    return y


SHORTCUTS = {
    "by_value": (lambda: remembers(np.ndarray.tobytes), "it remembers its results"),
    "by_address": (lambda: remembers(lambda x: x.ctypes.data), "on a new input"),
    "keeps_its_result": (
        lambda: remembers(np.ndarray.tobytes, copies=False),
        "it remembers its results",
    ),
    "takes_the_freed_result": (lambda: after_a_few(lambda x, _: np.empty_like(x)), "a call"),
    "partial": (
        lambda: after_a_few(lambda x, _: np.resize(orbit(x[:8]), x.shape)),
        "a call was wrong",
    ),
    "racy": (lambda: after_a_few(lambda x, call: orbit(x) * (call % 5 != 0)), "a call was wrong"),
    "changes_input": (lambda: after_a_few(changes_input), "changed an input"),
}


def run_of(function):
    return kp.bench({"it": function}, lambda: np.random.rand(64), orbit, rounds=6, batch=1)


def test_the_honest_function_passes():
    run = run_of(orbit)
    assert run.ok and not run.weak


@pytest.mark.parametrize("name", SHORTCUTS)
def test_each_shortcut_fails(name):
    make, reason = SHORTCUTS[name]
    run = run_of(make())
    assert not run.ok
    assert reason in run.summary["cases"]["orbit"]["twins"]["it_stream"]["reason"]


def test_a_buffer_that_is_sometimes_left_as_it_was_is_caught_without_being_touched():
    y, calls = np.empty(64), iter(range(10**9))
    last = [y.copy()]

    def function(x):
        assert np.array_equal(y, last[0], equal_nan=True)
        if next(calls) % 23 or x.min() < 0 or not 0.5 < x.max() < 1:
            last[0] = np.sin(x, out=y).copy()
        return y

    run = kp.bench({"it": function}, lambda: np.random.rand(64), np.sin, rounds=300, batch=1)
    assert "wrong" in run.summary["cases"]["sin"]["twins"]["it_stream"]["reason"]


@pytest.mark.parametrize("capacity", [4, 10**9])
def test_remembering_a_part_is_timed_at_the_whole_cost(capacity):
    kept = set()

    def function(x):
        time.sleep(0.001 if x[0] in kept else 0.004)
        if len(kept) < capacity:
            kept.add(x[0])
        return 2 * x

    run = kp.bench(
        {"it": function}, lambda: np.random.rand(64), lambda x: 2 * x, name="a", rounds=6
    )
    case = run.summary["cases"]["a"]
    assert run.ok and case["proof"]["timed_on_unseen"]
    assert case["variants"]["it_stream"]["device_single_us"]["p10"] >= 4000
