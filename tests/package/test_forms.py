"""The arguments and the results that people write."""

import dataclasses
import random
from collections import namedtuple

import kernelproof as kp
import numpy as np
import pytest
from kernelproof.arrays.trees import leaves, paired
from kernelproof.frameworks import memory_of
from kernelproof.problem.reference import copy_of
from kernelproof.problem.slots import Slot

torch = pytest.importorskip("torch")
Both = namedtuple("Both", "sin cos")
Turned = namedtuple("Turned", "cos sin")


def values():
    return torch.randn(256)


def test_results_are_paired_by_key_and_by_place(tried):
    functions = {
        "turned": lambda x: {"b": (None, x.exp()), "a": Turned(x.cos(), x.sin())},
        "by_place": lambda x: [(x.sin(), x.cos()), [None, x.exp(), None]],
        "keys": lambda x: {"a": {"cos": x.sin(), "sin": x.cos()}, "b": (None, x.exp())},
        "fields": lambda x: {"a": Turned(x.sin(), x.cos()), "b": (None, x.exp())},
        "none": lambda x: {"a": Both(x.sin(), x.cos()), "b": (x.exp(), None)},
        "renamed": lambda x: {"a": Both(x.sin(), x.cos()), "c": (None, x.exp())},
    }
    found = tried(functions, values, lambda x: {"a": Both(x.sin(), x.cos()), "b": (None, x.exp())})
    assert found.passing == ["turned", "by_place"]
    assert "256 f32 as result.b[0], where none is expected" in found.reasons["none"]
    assert "result1 is result.a.cos" in found.text


def test_any_order_of_keys_pairs_each_leaf_with_its_own():
    draw = random.Random(0)

    def tree(depth):
        if depth == 0 or draw.random() < 0.2:
            return draw.random() if draw.random() < 0.8 else None
        parts = [tree(depth - 1) for _ in range(draw.randint(1, 4))]
        return parts if draw.random() < 0.5 else dict(zip("abcd", parts))

    def shuffled(value):
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in draw.sample(list(value), len(value))}
        return list(map(shuffled, value)) if isinstance(value, list) else value

    for _ in range(300):
        one = tree(3)
        pairs = [(at, it.expected, it.found) for at, it in leaves(paired(one, shuffled(one)))]
        assert pairs == [(at, leaf, leaf) for at, leaf in leaves(one)]


def test_what_is_no_array_is_left_out_and_listed(tried):
    @dataclasses.dataclass
    class Output:
        logits: object
        cache: object

    def model(x):
        return Output(x.sin(), object())

    found = tried({"same": model, "hides": lambda x: Output("done", x.sin())}, values, model)
    assert (
        found.passing == ["same"] and "a str (no array) as result.logits" in found.reasons["hides"]
    )
    assert "left out: result.cache (a object, which is no array)" in found.text


def test_keywords_and_nested_arguments(tried):
    def mix(*, parts, gains, out):
        torch.add(parts[0] * gains["first"], parts[1].cos, alpha=gains["second"], out=out[0])

    def inputs():
        gains = {"first": kp.as_given(values()), "second": 0.5}
        parts = [values(), Both(None, values())]
        return {"out": kp.out([values()]), "gains": gains, "parts": parts}

    found = tried(mix, inputs, lambda parts, gains: parts[0] * gains["first"] + parts[1].cos / 2)
    assert found.run.ok and not found.run.weak
    assert found.case["proof"]["stress"]["small"] == ["parts.0", "parts.1.cos"]
    assert tried(lambda batch: -batch["x"], lambda: {"x": values()}, lambda it: -it["x"]).run.ok


def test_slices_and_broadcasts_keep_their_strides_and_count_their_own_bytes(tried):
    def inputs():
        return *torch.randn(8, 96).chunk(3, -1)[1:], torch.randn(32).expand(8, 32)

    def plain(q, k, bias):
        return q * k + bias

    def looks(q, k, bias):
        assert q.stride() == (96, 1) and bias.stride() == (0, 1)
        return plain(q, k, bias)

    def ignores_strides(q, k, bias):
        return plain(q.as_strided((8, 32), (32, 1)), k, bias)

    found = tried({"looks": looks, "ignores": ignores_strides}, inputs, plain)
    assert found.passing == ["looks"] and not found.run.weak
    assert found.case["problem"]["bytes"] == 4 * (3 * 8 * 32 + 32)
    assert kp.verify(found.run)["problems"] == []


@pytest.mark.parametrize("mark", [kp.out, kp.inout])
def test_a_slice_may_be_written_but_not_its_gaps(tried, mark):
    def spills(x, y):
        y.copy_(x.sin()).as_strided((1,), (1,), 16).zero_()

    functions = {
        "right": lambda x, y: y.copy_(x.sin()),
        "biased": lambda x, y: y.copy_(x.sin() * 1.02),
        "spills": spills,
    }

    def inputs():
        return torch.randn(32, 16).bfloat16(), mark(torch.randn(32, 1024).bfloat16()[:, 16:32])

    found = tried(functions, inputs, functions["right"])
    assert found.passing == ["right"] and "y[0, 16] = 0" in found.reasons["spills"]


def test_any_view_survives_its_buffer():
    draw = np.random.default_rng(0)
    for _ in range(300):
        base = draw.normal(size=draw.integers(1, 7, 3)).astype(draw.choice(["f4", "c8", "i2"]))
        cuts = [slice(draw.integers(n), None, draw.choice([1, 1, 2, -1, -3])) for n in base.shape]
        view = base[tuple(cuts)].transpose(draw.permutation(3))
        if draw.random() < 0.3:
            view = np.lib.stride_tricks.sliding_window_view(view, len(view) // 2 + 1, axis=0)
        if draw.random() < 0.3:
            view = np.broadcast_to(view, (2, *view.shape))
        slot = Slot("x", "input", memory_of(view))
        reach, (place, _block) = slot.form.reach(), slot.stored(slot.form, "cpu")
        first = slot.at(place[0]).address + reach.start * slot.form.itemsize
        assert first == place[0] and len(reach) <= slot.count
        assert np.array_equal(copy_of(slot, {"x": place}, view, "cpu"), view)


@pytest.mark.parametrize("library", [np, torch])
def test_complex_and_empty_arrays(tried, library):
    def inputs():
        made = torch.randn(4, 64, dtype=torch.complex64), torch.randn(0, 64)
        return made if library is torch else [each.numpy() for each in made]

    def plain(z, past):
        return library.fft.fft(library.concatenate([past, z])), past * 2

    functions = {
        "plain": plain,
        "conjugate": lambda z, past: (plain(z, past)[0].conj(), past),
        "real": lambda z, past: (library.stack([z.real, z.imag], -1), past),
        "other_empty": lambda z, past: (plain(z, past)[0], past[:, 1:]),
    }
    found = tried(functions, inputs, plain)
    assert found.passing == ["plain"] and "4x64 complex f32 is expected" in found.reasons["real"]


def test_python_numbers_are_judged_at_the_inputs_precision(tried):
    def plain(x):
        return x.pow(2).sum().item() / 3, int((x > 0).sum()), bool(x[0] > 0)

    functions = {
        "plain": plain,
        "in_order": lambda x: (float(x.pow(2).cumsum(0)[-1]) / 3, *plain(x)[1:]),
        "off": lambda x: (plain(x)[0] * 1.001, *plain(x)[1:]),
        "miscounts": lambda x: (plain(x)[0], plain(x)[1] + 1, plain(x)[2]),
    }
    assert tried(functions, values, plain).passing == ["plain", "in_order"]


@pytest.mark.parametrize("name", ["e4m3fnuz", "e5m2fnuz", "e8m0fnu"])
def test_the_other_8_bit_floats(tried, name):
    dtype = getattr(torch, f"float8_{name}")
    every = torch.arange(256, dtype=torch.uint8).view(dtype)
    slot = Slot("x", "input", memory_of(every))
    widened = copy_of(slot, {"x": slot.form.place}, every, "cpu")
    assert np.array_equal(widened, every.double(), equal_nan=True)
    between, narrowed = torch.rand(256) * 8 * every.float().clamp(-60, 60), every.clone()
    between[between.abs() < 2.0**-126] = 0  # PyTorch rounds these upwards.
    memory_of(between).copy_to(memory_of(narrowed))
    assert np.array_equal(narrowed.float(), between.to(dtype).float(), equal_nan=True)

    def scale(codes, x, gain=1):
        return (codes.to(x.dtype) * x * gain).abs().to(dtype)

    found = tried(
        {"right": scale, "half": lambda codes, x: scale(codes, x, 0.5)},
        lambda: ((1 + 4 * torch.rand(256)).to(dtype), values()),
        scale,
    )
    assert found.passing == ["right"] and kp.verify(found.run)["problems"] == []


def test_an_out_buffer_never_takes_another_parameters_place(tried):
    def inputs():
        return values(), kp.out(values()), 2.0

    def writes(x, target, gain=1.0):
        target.copy_(gain * x + 1)

    functions = {
        "right": lambda x, y, gain: y.copy_(gain * x + 1),
        "no_bias": lambda x, y, gain: y.copy_(gain * x),
    }
    for reference in (
        lambda x, gain, bias=1.0: gain * x + bias,
        lambda x, gain=1.0, bias=1.0: gain * x + bias,
        lambda x, out=None, gain=1.0: gain * x + 1,
        lambda x, _, gain: gain * x + 1,
        writes,
        lambda x, y=None, gain=1.0: y.copy_(gain * x + 1).numel() and None,
    ):
        assert tried(functions, inputs, reference).passing == ["right"]


def test_a_reference_may_return_what_a_variant_updates_in_place(tried):
    functions = {
        "right": lambda x, total: (total.add_(x).tanh(), total),
        "forgets": lambda x, total: ((total + x).tanh(), total),
    }
    found = tried(
        functions,
        lambda: (values(), kp.inout(values())),
        lambda x, total: ((x + total).tanh(), x + total),
    )
    assert found.passing == ["right"]


def test_a_part_of_a_marked_argument_is_a_result_of_its_own(tried):
    functions = {"first": lambda y: y.neg_()[:8], "second": lambda y: y.neg_()[:16:2]}
    assert tried(functions, lambda: kp.inout(values()), functions["first"]).passing == ["first"]
