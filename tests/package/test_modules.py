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

    def by_backward(x, of_weight=lambda it: it):
        nn.functional.linear(x, of_weight(model.weight), model.bias).sin().sum().backward()
        return x.grad

    functions = {
        "backward": by_backward,
        "grad": lambda x: torch.autograd.grad(model(x).sin().sum(), x),
    }
    functions["bad"] = lambda x: by_backward(x, Halved.apply)

    def run(names, reference):
        chosen = {name: functions[name] for name in names}
        return tried(chosen, lambda: rows().requires_grad_(), functions[reference])

    assert run(["backward", "grad"], "grad").passing == ["backward", "grad"]
    alone = run(["grad"], "backward")
    assert alone.run.ok and "weight.grad (no variant computes it)" in alone.text
    assert alone.case["problem"]["flops"] == 0
    unequal = run(functions, "backward")
    assert unequal.passing == ["backward"] and "weight.grad[" in unequal.reasons["bad"]
    assert "turn off that tensor's requires_grad" in unequal.reasons["grad"]
    model.requires_grad_(False)
    assert run(["backward", "grad"], "backward").passing == ["backward", "grad"]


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


def stepping(operator):
    def step(x):
        y = operator(x.requires_grad_())
        y.sum().backward()
        return y

    return step


def test_weights_are_paired_by_identity_then_by_name_then_by_order(tried):
    first, second = nn.Linear(32, 32), nn.Linear(32, 32)
    both = nn.Sequential(first, second)
    w, b = second.weight, second.bias
    operators = {
        "together": both,
        "copied": copy.deepcopy(both),
        "loose": lambda x: nn.functional.linear(first(x), w, b),
        "bad": lambda x: nn.functional.linear(first(x), Halved.apply(w), b),
        "frozen": lambda x: nn.functional.linear(first(x), w.detach(), b),
    }
    functions = {name: stepping(each) for name, each in operators.items()}
    found = tried(functions, rows, stepping(lambda x: second(first(x))))
    assert found.passing == ["together", "copied", "loose"]
    assert "second.weight.grad[" in found.reasons["bad"]


def test_a_gradient_that_equals_the_result_is_still_judged(tried):
    functions = {"right": stepping(torch.exp), "forward": torch.exp}
    assert tried(functions, rows, functions["right"]).passing == ["right"]


NORM = nn.BatchNorm1d(32)


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.lazy, self.last = nn.LazyLinear(32), nn.Embedding(32, 32, max_norm=1)
        self.listed, self.cache = [torch.randn(32, 32)], torch.zeros(16, 32)

    def forward(self, x):
        self.cache.copy_(x.detach())
        weights = self.lazy(NORM(x)).softmax(-1, dtype=torch.float32)
        y = weights @ self.listed[0] @ self.last(torch.arange(32))
        return y.masked_fill(torch.eye(16, 32, dtype=bool), torch.finfo(y.dtype).min)


def test_a_module_with_casts_lists_and_globals_is_judged_and_restored(tried):
    model = Awkward()
    table = model.last.weight.detach().clone()
    found = tried(model, rows, model)
    assert found.reasons == {"it": ""}
    assert NORM.num_batches_tracked == 0 and not model.cache.any()
    assert torch.equal(model.last.weight, table) and model.lazy.weight.dtype == torch.float32


def test_autocast_keeps_no_old_input_and_a_frozen_reference_is_explained(tried):
    model = nn.Linear(32, 8).eval()
    with torch.autocast("cpu", torch.bfloat16):
        assert tried(model, lambda: rows().requires_grad_(), model).run.ok
    frozen = torch.jit.freeze(torch.jit.script(model))
    with pytest.raises(kp.InputError, match="but not in float64"):
        tried(frozen, rows, frozen)


def test_counts_of_groups_complex_products_loose_weights_and_foreign_memory(tried):
    step = stepping(nn.Conv2d(16, 16, 3, padding=1, groups=16, bias=False))
    found = tried(step, lambda: torch.randn(1, 16, 8, 8), step)
    assert found.case["problem"]["flops"] == 3 * 2 * 16 * 64 * 9
    w, table = torch.randn(8, 8, dtype=torch.complex64), torch.randn(999, 8)

    def product(z):
        return torch.from_numpy((z @ w + table[:8]).numpy())

    found = tried(product, lambda: torch.randn_like(w), product)
    assert (found.case["problem"]["flops"], found.case["problem"]["bytes"]) == (4096, 3 * 512)
    assert found.case["memory"] == {}


def test_verify_does_not_hold_a_run_to_other_random_weights(execute):
    Path("model.py").write_text(
        "import os, torch, kernelproof as kp\n"
        "torch.manual_seed(int(os.environ['SEED']))\n"
        "model = torch.nn.Linear(8, 8)\n"
        "kp.main(model, lambda: torch.randn(4, 8), model)\n"
    )
    execute("model.py", "run", "--rounds", 1, "--out", "run", SEED="1")
    assert '"outputs_rechecked": 2' in execute("model.py", "verify", "run", "--json", SEED="1")
    assert "now has other weights" in execute("model.py", "verify", "run", "--json", SEED="2")


def test_a_loss_of_token_ids_is_judged_at_the_weights_precision(tried):
    table = nn.Embedding(99, 32)
    functions = {
        "sum": lambda ids: table(ids).square().sum().item(),
        "norm": lambda ids: table(ids).norm().item() ** 2,
        "off": lambda ids: table(ids).square().sum().item() * 1.001,
    }
    found = tried(functions, lambda: torch.randint(99, (16,)), functions["sum"])
    assert found.passing == ["sum", "norm"]
    assert found.case["problem"]["buffers"]["result"]["dtype"] == "f32"
