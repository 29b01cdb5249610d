"""`bench` with NumPy."""

import os
import signal

import kernelproof as kp
import numpy as np
import pytest


def randoms(n=256):
    return np.random.randn(n).astype(np.float32)


def double(x):
    return 2 * x


def bench(functions, inputs=randoms, reference=double, **options):
    return kp.bench(functions, inputs, reference, **{"rounds": 6} | options)


def twins(run):
    (case,) = run.summary["cases"].values()
    return {
        name.removesuffix("_stream"): twin
        for name, twin in case["twins"].items()
        if twin["mode"] == "stream"
    }


def test_a_sweep_is_checked_stored_and_verified_by_the_command(execute):
    def blocked(x, block):
        return np.concatenate([2 * x[i : i + block] for i in range(0, len(x), block)])

    def inputs(n, dtype):
        if n == 3 and dtype is np.float16:
            raise kp.Unavailable("too small")
        return randoms(n).astype(dtype)

    functions = {"whole": double, "blocked": kp.Variant(blocked, axes={"block": [1, 300]})}
    run = bench(
        functions, inputs, axes={"n": [3, 300], "dtype": [np.float32, np.float16]}, out="run"
    )
    assert run.ok and run.weak == []
    case = run.summary["cases"]["double-n=300,dtype=float16"]
    assert case["proof"]["timed_calls_checked"] == 3 * 2 * 6
    assert case["best_configurations"]["blocked"]["best"] == "blocked-block=300"
    assert case["twins"]["whole_graph"]["status"] == "unavailable"
    assert "too small" in str(run) and "whole is the fastest" in str(run)
    assert "intact" in execute("kernelproof", "verify", "run")
    assert kp.verify(run)["ok"] and kp.load("run").summary["cases"] == run.summary["cases"]
    assert len(kp.compare(run, run, threshold=1)["results"]) >= 9
    frame = run.to_pandas().query("kind == 'twin' and variant == 'blocked'")
    assert len(frame) == 3 * 2 * 6 and set(frame["axis:block"]) == {1, 300}
    assert "Device µs by n" in run._repr_html_()
    (run.path / "cases/double-n=3,dtype=float32.h5").write_bytes(b"")
    assert not kp.verify(run)["ok"]


def test_each_kind_of_wrong_function_fails_alone(tmp_path):
    def opens(x):
        return (tmp_path / "absent.npy").read_bytes()

    def skips(x):
        raise kp.Unavailable("not here")

    def spoils(x):
        x[3] = 0
        return 2 * x

    reasons = {
        "short": (lambda x: 2 * x[1:], "returns 255 f32, where 256 f32 is expected"),
        "off": (lambda x: 2.001 * x, "wrong on the given inputs"),
        "right": (double, ""),
        "whole": (lambda x: (2 * x).astype(np.int32), "256 i32, where 256 f32"),
        "nothing": (lambda x: None, "no new array"),
        "text": (lambda x: "done", "no array"),
        "opens": (opens, "FileNotFoundError: [Errno 2] No such file or directory: 'absent.npy'"),
        "skips": (skips, "not here"),
        "spoils": (spoils, "changed an input"),
    }
    run = bench({name: function for name, (function, _) in reasons.items()})
    assert not run.ok
    for name, twin in twins(run).items():
        assert twin["status"] == {"right": "pass", "skips": "unavailable"}.get(name, "fail")
        assert reasons[name][1] in twin["reason"]
    frame = run.to_pandas().query("kind == 'twin'")
    assert dict(zip(frame["variant"], frame["status"])) == {
        name: twin["status"] for name, twin in twins(run).items()
    }
    assert len(frame) == 6 + len(reasons) - 1
    assert frame.query("status != 'pass'")["device_single_us"].isna().all()
    assert "called in opens at test_bench.py:" in twins(run)["opens"]["reason"]
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in run.path.rglob("*.*"))


def test_functions_may_work_in_place_and_return_several_results():
    def inputs():
        return randoms(), kp.inout(randoms()), kp.out(np.empty(256, np.float32)), 0.5

    def step(x, y, z, rate):
        y += rate * x
        np.multiply(x, y, out=z)
        return y, x.sum(), x.argmax()

    run = bench({"step": step, "idle": lambda x, y, z, rate: (x.sum(), x.argmax())}, inputs, step)
    assert [twin["status"] for twin in twins(run).values()] == ["pass", "fail"]
    assert set(run.summary["cases"]["step"]["proof"]["tolerances"]) == {
        "y",
        "z",
        "result0",
        "result1",
    }
    into = bench(lambda x, y: np.add(x, x, out=y), lambda: (randoms(), kp.out(randoms())))
    assert into.ok and not into.weak


def test_a_transposed_input_keeps_its_strides():
    def doubled(x):
        assert x.flags.f_contiguous and x.shape == (3, 5)
        return (2 * x)[::-1]

    assert bench(doubled, lambda: randoms(15).reshape(5, 3).T, lambda x: 2 * x[::-1]).ok


def test_a_check_judges_results_with_several_right_answers():
    def top(x):
        return np.argpartition(x, -4)[-4:]

    def check(inputs, outputs):
        return set(outputs[0]) == set(np.argsort(inputs[0])[-4:])

    run = bench({"top": top, "low": lambda x: top(-x)}, reference=None, check=check)
    assert [twin["status"] for twin in twins(run).values()] == ["pass", "fail"]


def test_a_weak_proof_is_a_warning_and_fails_a_strict_run():
    for options, reason in [
        ({"reference": None}, "no reference"),
        ({"tolerance": (100, 0)}, "zeros would pass"),
    ]:
        with pytest.warns(kp.WeakProofWarning) as caught:
            assert not bench(double, strict=True, **options).ok
        assert reason in str(caught[0].message)


def test_inputs_are_seeded_and_the_generator_is_put_back():
    def last_value(seed):
        seen = []

        def inputs():
            seen.append(randoms())
            return seen[-1]

        bench(double, inputs, seed=seed)
        return seen[-1][0]

    np.random.seed(5)
    assert last_value(1) == last_value(1) != last_value(2)
    assert np.random.rand() == np.random.RandomState(5).rand()


def test_a_wrong_call_is_an_exception():
    for error, message, options in [
        (TypeError, "no option round;", {"round": 3}),
        (TypeError, "rounds takes int", {"rounds": "many"}),
        (kp.InputError, "rounds: expected a whole number from 1", {"rounds": 0}),
        (kp.InputError, "must be a function", {"inputs": randoms()}),
        (kp.InputError, "datetime64", {"inputs": lambda: np.zeros(8, "M8[s]")}),
        (kp.InputError, "holds no array", {"inputs": lambda: (randoms(), kp.out(3))}),
        (kp.InputError, "gives no array", {"reference": lambda x: "done"}),
        (kp.InputError, "flops must be a count", {"flops": -1}),
        (kp.InputError, "bytes must be a count", {"bytes": lambda: "many"}),
        (kp.InputError, "only the values", {"inputs": lambda: randoms(np.random.randint(9, 999))}),
        (kp.InputError, "has no values", {"axes": {"n": []}}),
        (kp.InputError, "arrays are on cpu", {"device": "cuda"}),
        (ZeroDivisionError, "division", {"reference": lambda x: 1 / 0}),
    ]:
        with pytest.raises(error, match=message):
            bench(double, **options)


def test_an_interrupt_leaves_the_finished_cases_whole_and_the_run_can_be_resumed():
    calls = []

    def interrupted(x):
        calls.append(len(x))
        if len(x) == 9 and calls.count(9) == 20:
            os.kill(os.getpid(), signal.SIGINT)
        return 2 * x

    options = {"axes": {"n": [8, 9]}, "out": "run"}
    with pytest.raises(KeyboardInterrupt):
        bench(interrupted, **options)
    assert calls.count(9) == 20
    run = kp.load("run")
    assert not run.ok and run.summary["missing_cases"] == ["double-n=9"]
    assert bench(interrupted, resume=True, **options).ok


def test_the_process_is_not_pinned():
    allowed = os.sched_getaffinity(0)

    def looks(x):
        assert os.sched_getaffinity(0) == allowed
        return 2 * x

    assert bench(looks).ok
