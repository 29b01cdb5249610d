"""Rounding or a bug: the verdicts on Python functions, with the reference as the control."""

import copy

import kernelproof as kp
import numpy as np
import pytest

torch = pytest.importorskip("torch")
TYPES = [torch.float32, torch.bfloat16, torch.float16]


def bench(functions, inputs, reference, **more):
    return kp.bench(functions, inputs, reference, name="it", rounds=2, batch=1, **more)


def verdicts(*arguments, **more):
    run = bench(*arguments, **more)
    assert not run.weak
    twins = run.summary["cases"]["it"]["twins"]
    return {name: twins[f"{name}_stream"]["reason"] or "passes" for name in arguments[0]}


def attend(q, k, v, scale=1 / 32**0.5):
    return (q @ k.mT * scale).softmax(-1) @ v


@pytest.mark.parametrize("dtype", TYPES)
def test_textbook_attention_passes_beside_the_fused_one_and_a_wrong_scale_fails(dtype):
    fused = torch.nn.functional.scaled_dot_product_attention
    functions = {"textbook": attend, "fused": fused, "off": lambda *qkv: attend(*qkv, 1 / 30**0.5)}
    for reference in (attend, fused):
        found = verdicts(
            functions, lambda: tuple(torch.randn(3, 1, 2, 48, 32).to(dtype)), reference
        )
        assert found["textbook"] == found["fused"] == "passes"
        assert "times what rounding explains" in found["off"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_zeros_fail_beside_a_mask_that_is_added(dtype):
    def inputs():
        return torch.randn(16, 64).to(dtype), (-1e9 * (torch.rand(16, 64) < 0.8)).to(dtype)

    found = verdicts({"adds": torch.add, "zeros": lambda x, mask: mask.clone()}, inputs, torch.add)
    assert found["adds"] == "passes" and found["zeros"].startswith("wrong on the given inputs")


def test_a_float_mask_keeps_its_meaning_under_the_nudges():
    def keep(x, mask):
        return torch.where(mask == 1, x, 0)

    found = verdicts(
        {"halves": lambda x, mask: keep(x, mask) / 2},
        lambda: (torch.randn(512), (torch.rand(512) < 0.5).float()),
        keep,
    )
    assert found["halves"].startswith("wrong on the given inputs")


def test_stress_finds_a_domain_unless_it_is_declared_or_turned_off():
    def run(mark=lambda x: x, **more):
        return bench({"abs": torch.abs}, lambda: mark(torch.rand(256)), torch.relu, **more)

    failed = run().findings[0]["message"]
    assert failed.startswith("wrong on inputs of mixed signs")
    assert failed.endswith("mark arg0 with `kp.as_given`.")
    for spared in (run(kp.as_given), run(stress=False)):
        assert spared.ok and "of which none was tried" in " ".join(str(spared).split())


def test_a_constant_input_is_varied_and_marks_combine_in_either_order():
    def add(x, total):
        total += x

    def run(mark):
        functions = {"copies": lambda x, total: total.copy_(x)}
        return verdicts(functions, lambda: (torch.randn(64), mark(torch.zeros(64))), add)["copies"]

    assert run(lambda x: kp.inout(kp.as_given(x))) == "passes"
    assert run(lambda x: kp.as_given(kp.inout(x))) == "passes"
    assert "vary where the given ones are constant" in run(kp.inout)


def test_a_result_may_be_only_as_coarse_as_its_inputs_its_reference_or_its_declaration():
    def narrows(x):
        return x.bfloat16().tanh()

    functions = {
        "narrows": narrows,
        "declared": kp.Variant(narrows, computes_in="bf16"),
        "too_far": kp.Variant(lambda x: x.tanh().to(torch.float8_e5m2), computes_in="bf16"),
        "plain": torch.tanh,
    }
    run = bench(functions, lambda: torch.randn(512), torch.tanh)
    case = run.summary["cases"]["it"]
    assert 'give it computes_in="bf16"' in case["twins"]["narrows_stream"]["reason"]
    assert "it returns f8e5m2, which is coarser" in case["twins"]["too_far_stream"]["reason"]
    assert "declared (bf16)" in str(run)
    declared, plain = (case["accuracy"][f"{name}_stream"] for name in ("declared", "plain"))
    assert 1e-8 < plain["error"] == plain["control_error"] < 1e-7 and declared["error"] > 1e-3
    assert f"{declared['error']:.1e}" in str(run)
    cast = verdicts({"it": narrows}, lambda: torch.randn(512), lambda x: x.tanh().bfloat16())
    assert cast == {"it": "passes"}


def test_a_wider_control_sets_no_precision_and_one_that_cannot_run_is_none():
    weights = np.random.default_rng(0).normal(size=(64, 8))
    functions = {"wide": lambda x: x @ weights, "single": lambda x: x @ weights.astype("f4")}
    found = verdicts(functions, lambda: np.random.randn(8, 64).astype("f4"), functions["wide"])
    assert set(found.values()) == {"passes"}
    doubles = torch.from_numpy(weights)
    run = bench(lambda x: x @ doubles.float(), lambda: torch.randn(8, 64), lambda x: x @ doubles)
    assert (
        run.ok and run.summary["cases"]["it"]["accuracy"]["lambda_stream"]["control_error"] is None
    )


def test_large_integers_are_exact_even_in_a_float_result():
    def inputs():
        return np.random.randint(2**62, 2**63 - 1, 64).astype(np.uint64) * np.uint64(2)

    functions = {"exact": lambda x: x | 1, "cut": lambda x: (x | 1).astype(float).astype(np.uint64)}
    found = verdicts(functions, inputs, functions["exact"])
    assert found["exact"] == "passes" and "its integers differ" in found["cut"]
    as_float = verdicts({"it": lambda x: (x | 1).astype(float)}, inputs, functions["exact"])
    assert "its integers differ" in as_float["it"]


@pytest.mark.parametrize("dtype", TYPES)
def test_quantizers_may_differ_at_ties_only(dtype):
    def quantize(x):
        return (x / (x.abs().amax(-1, True) / 127)).round().clamp(-127, 127).to(torch.int8)

    functions = {
        "multiplies": lambda x: (x * (127 / x.float().abs().amax(-1, True))).round().to(torch.int8),
        "cuts": lambda x: (x.float() * (127 / x.float().abs().amax(-1, True))).to(torch.int8),
    }
    found = verdicts(functions, lambda: kp.as_given(torch.randn(64, 1024).to(dtype)), quantize)
    assert found["multiplies"] == "passes" and "its integers differ" in found["cuts"]


def test_a_tolerance_is_given_by_position_or_key_and_one_pair_leaves_indices_exact():
    def top(x, gain=1, shift=0):
        values, places = x.max(-1)
        return {"values": values * gain, "places": places + shift}

    functions = {"high": lambda x: top(x, gain=1.01), "next": lambda x: top(x, shift=1)}

    def passing(tolerance):
        found = verdicts(functions, lambda: torch.randn(32, 64), top, tolerance=tolerance)
        return [name for name in found if found[name] == "passes"]

    assert passing((0, 0.02)) == passing({"values": (0, 0.02)}) == ["high"]
    assert passing({1: (1, 0)}) == passing({"places": (1, 0)}) == ["next"]
    with pytest.raises(kp.InputError, match=r"'value' must name one output.*0 \(values\), 1 \("):
        passing({"value": (0, 0.02)})


def test_a_check_judges_what_the_reference_leaves_out():
    def last_best(x):
        return x.amax(-1), x.shape[-1] - 1 - x.flip(-1).argmax(-1)

    def check(given, outputs):
        return bool((given[0].gather(-1, outputs[1][:, None])[:, 0] == outputs[0]).all())

    functions = {
        "first": lambda x: tuple(x.max(-1)),
        "last": last_best,
        "least": lambda x: tuple(x.min(-1)),
        "anywhere": lambda x: (x.amax(-1), x.argmin(-1)),
    }
    for reference in (lambda x: (x.amax(-1), None), lambda x: x.amax(-1)):
        found = verdicts(
            functions, lambda: (3 * torch.randn(32, 64)).round(), reference, check=check
        )
        assert found["first"] == found["last"] == "passes"
        assert "result0" in found["least"] and "the check returned False" in found["anywhere"]


def test_a_16_bit_model_passes_against_its_float64_copy():
    torch.manual_seed(0)
    layers = [torch.nn.Conv1d(8, 16, 3), torch.nn.GroupNorm(4, 16), torch.nn.Mish()]
    model = torch.nn.Sequential(*layers).requires_grad_(False).bfloat16()
    functions = {"model": model, "off": lambda x: 1.1 * model(x)}
    found = verdicts(
        functions, lambda: torch.randn(4, 8, 64).bfloat16(), copy.deepcopy(model).double()
    )
    assert found["model"] == "passes" and found["off"].startswith("wrong on the given inputs")


def test_tf32_passes_where_the_control_has_it_too_and_is_named_where_not():
    def as_a_gpu(a, b):
        if a.dtype == torch.float32:
            a, b = ((each.view(torch.int32) + 0x1000 & -0x2000).view(a.dtype) for each in (a, b))
        return a @ b

    for reference, verdict in ((as_a_gpu, "passes"), (torch.mm, "the size of TF32's rounding")):
        found = verdicts({"it": as_a_gpu}, lambda: tuple(torch.randn(2, 64, 64)), reference)
        assert verdict in found["it"]


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("RESOURCE_EXHAUSTED: no room")])
def test_a_reference_that_runs_out_of_memory_accuses_nobody(tried, error):
    def reference(x):
        if (x != x.astype("f4")).any():  # Only nudged inputs are so.
            raise error
        return np.cumsum(x.astype("f8"), -1).astype(x.dtype)

    with pytest.raises(kp.ResourceError, match=type(error).__name__):
        tried(lambda x: np.cumsum(x, -1), lambda: np.random.randn(8, 2048).astype("f4"), reference)
