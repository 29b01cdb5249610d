import re
from pathlib import Path

import kernelproof as kp
import pytest

torch = pytest.importorskip("torch")


def test_the_readmes_example_passes_and_fails_with_a_planted_bug():
    root = Path(__file__).parents[2]
    code = (root / "examples/rmsnorm.py").read_text()
    assert code in (root / "README.md").read_text() and len(code.splitlines()) <= 15
    names = {}
    exec(code, names)
    run = names["run"]
    assert run.ok and not run.weak
    for case in run.summary["cases"].values():  # Compiling takes seconds.
        assert case["variants"]["compiled_stream"]["host_single_us"]["p90"] < 500_000
    exec(code.replace("torch.compile(rmsnorm)", "lambda x, w: rmsnorm(x + 0.01, w)"), names)
    assert not names["run"].ok
    assert re.search("eager +pass", str(names["run"])) and re.search(
        "compiled +FAIL", str(names["run"])
    )


def test_16_bit_floats_in_place_work_and_the_generator():
    def inputs(dtype):
        return kp.inout(torch.randn(8, 64, dtype=dtype).T), torch.randint(8, (64,))

    def scale(x, index):
        x.mul_(3)
        return x.gather(1, index[:, None])

    def wrong(x, index):
        return scale(x, index) * 1.1

    state, threads = torch.get_rng_state(), torch.get_num_threads()
    run = kp.bench(
        {"right": scale, "wrong": wrong},
        inputs,
        scale,
        axes={"dtype": [torch.float16, torch.bfloat16]},
        rounds=2,
    )
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()
    for name in ("scale-dtype=float16", "scale-dtype=bfloat16"):
        assert list(run.summary["cases"][name]["variants"]) == ["right_stream"]


def test_a_backward_pass_can_be_measured():
    def gradient(x):
        return torch.autograd.grad(x.sin().sum(), x)

    assert kp.bench(gradient, lambda: torch.randn(99, requires_grad=True), torch.cos, rounds=2).ok


def test_recorded_layers_name_the_first_that_differs():
    def record(name, middle):
        torch.manual_seed(0)
        model = torch.nn.Sequential()
        for key, layer in (
            ("z", torch.nn.Linear(8, 8)),
            ("m", middle),
            ("a", torch.nn.Linear(8, 2)),
        ):
            model.add_module(key, layer)
        kp.record_layers(name, model.bfloat16(), torch.randn(4, 8).bfloat16())
        assert not middle._forward_hooks
        return name

    found = kp.gate_tensors(
        record("a.safetensors", torch.nn.ReLU(inplace=True)),
        record("b.safetensors", torch.nn.Tanh()),
    )
    assert [tensor["name"] for tensor in found["tensors"]] == ["z", "m", "a", "output"]
    assert found["first_failure"] == "m"
