"""Whole models, their gradients, and what they compute and allocate."""

import copy
import functools
import runpy
from pathlib import Path

import kernelproof as kp
import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn = torch.nn
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def rows():
    return torch.randn(16, 32)


def network():
    return nn.Sequential(nn.Linear(32, 64), nn.BatchNorm1d(64), nn.GELU(), nn.Linear(64, 8))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_module_is_its_own_reference_and_is_left_as_it_was(tried, dtype):
    model = network().to(dtype)
    other = copy.deepcopy(model)
    other[0].weight.data[:, 3] = 0
    before = copy.deepcopy(model.state_dict())
    addresses = [each.data_ptr() for each in model.state_dict().values()]
    weights = sum(each.nbytes for each in before.values())
    for reference in (model, lambda x: model(x), functools.partial(model.forward)):
        found = tried({"model": model, "other": other}, lambda: rows().to(dtype), reference)
        assert found.passing == ["model"] and not found.run.weak
        accuracy = found.case["accuracy"]["model_stream"]
        assert 0 < accuracy["error"] == accuracy["control_error"]
        assert found.case["problem"]["bytes"] == weights + 16 * (32 + 8) * dtype.itemsize
        assert found.case["problem"]["flops"] == 2 * 16 * (32 * 64 + 64 * 8)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert addresses == [each.data_ptr() for each in model.state_dict().values()]


def test_a_16_bit_model_of_token_ids_has_a_control(tried):
    layer = nn.TransformerEncoderLayer(32, 2, 64, batch_first=True)
    model = nn.Sequential(nn.Embedding(99, 32), layer).bfloat16().eval()
    functions = {"model": model, "off": lambda ids: model(ids) * 1.1}
    with torch.inference_mode():
        found = tried(functions, lambda: torch.randint(99, (2, 16)), model)
    assert found.passing == ["model"]
    products = 2 * 16 * (4 * 32 * 32 + 2 * 32 * 64) + 2 * 2 * 16 * 16 * 32
    assert found.case["problem"]["flops"] == 2 * products


def test_a_reference_may_hold_loose_weights_or_keep_its_own_casts(tried):
    w, model = torch.randn(32, 8), network().eval()
    assert tried(lambda x: x @ w, rows, lambda x: x @ w).run.ok and w.dtype == torch.float32
    assert tried(model, rows, lambda x: model(x.float())).run.ok
    dropout = nn.Dropout()
    assert "call its module's eval()" in tried(dropout, rows, dropout).text


class Halved(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, dy: dy / 2)


def test_gradients_that_backward_leaves_are_judged_and_the_callers_are_kept(tried):
    model = nn.Linear(32, 8)
    model.weight.grad = mine = torch.ones(8, 32)

    def step(x, dy, of_x=lambda it: it, of_weight=lambda it: it, goes_back=True):
        y = nn.functional.linear(of_x(x), of_weight(model.weight), model.bias).tanh()
        if goes_back:
            y.backward(dy)
        return y

    functions = {
        "lazy": functools.partial(step, goes_back=False),
        "right": step,
        "bad_x": functools.partial(step, of_x=Halved.apply),
        "bad_weight": functools.partial(step, of_weight=Halved.apply),
    }
    found = tried(functions, lambda: (rows().requires_grad_(), torch.randn(16, 8)), step, batch=3)
    assert found.passing == ["right"] and "it leaves no x.grad" in found.reasons["lazy"]
    assert "x.grad[" in found.reasons["bad_x"] and "weight.grad[" in found.reasons["bad_weight"]
    assert model.weight.grad is mine and mine.eq(1).all() and model.bias.grad is None
    assert found.case["problem"]["flops"] == 3 * 2 * 16 * 32 * 8


def test_backward_and_grad_may_stand_side_by_side(tried):
    model = nn.Linear(32, 8)

    def by_backward(x):
        model(x).sin().sum().backward()
        return x.grad

    functions = {
        "backward": by_backward,
        "grad": lambda x: torch.autograd.grad(model(x).sin().sum(), x),
    }
    for reference in functions.values():
        found = tried(functions, lambda: rows().requires_grad_(), reference)
        assert found.passing == list(functions)
        assert ("weight.grad (not every variant" in found.text) == (reference is by_backward)


def test_stated_work_and_each_variants_peak_memory(tried):
    functions = {"one": lambda x: x.sin().cos_(), "two": lambda x: x.sin().cos()}
    found = tried(functions, rows, functions["two"], flops=7e9, bytes=99)
    assert (found.case["problem"]["flops"], found.case["problem"]["bytes"]) == (7e9, 99)
    assert found.case["memory"] == {
        "one_stream": {"peak_bytes": 2048},
        "two_stream": {"peak_bytes": 4096},
    }
    assert "TFLOP/s peak memory" in found.text
    axes = {"n": [100_000], "unused": [1]}
    run = kp.bench(
        np.sin, lambda n, unused: np.random.randn(n), np.sin, axes=axes, flops=lambda n: 2 * n
    )
    (case,) = run.summary["cases"].values()
    assert case["problem"]["flops"] == 200_000
    assert 800_000 <= case["memory"]["sin_stream"]["peak_bytes"] < 810_000


def test_the_example_of_a_backward_pass(capsys):
    runpy.run_path(str(EXAMPLES / "forward_backward.py"))
    assert "norm  pass" in capsys.readouterr().out


PROBLEM = """
import os, torch

class Model(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = torch.nn.Linear(features, features)

    def forward(self, x):
        return self.linear(x).relu()

rows, features = 2**20, 2**16
shape = (rows, features)
get_inputs = lambda: [torch.rand(shape)]
get_init_inputs = lambda: [features]
"""


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ("self.linear(x).clamp(0)", 0, "times as fast as the model"),
        ("self.linear(x.abs()).relu()", 1, "wrong: wrong on inputs of mixed signs"),
        ("os._exit(0)", 1, "no verdict"),
    ],
)
def test_a_kernelbench_solution_gets_a_verdict(execute, body, code, said):
    Path("problem.py").write_text(PROBLEM)
    solution = PROBLEM.replace("Model", "ModelNew").replace("self.linear(x).relu()", body)
    Path("solution.py").write_text(solution)
    words = "problem.py", "solution.py", "--max-size", 64, "--set", "rows=5", "--rounds", 2
    assert said in execute(EXAMPLES / "kernelbench.py", *words, code=code)
