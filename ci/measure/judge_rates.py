#!/usr/bin/env python3
"""Counts the right verdicts of kp.bench and of torch.testing.assert_close, with their defaults.

Run it where `import kernelproof, torch` works. assert_close is given each function and its
reference on one set of inputs in their own type, as a unit test would be written.
"""

import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import kernelproof as kp
import torch
from torch import Tensor, rand, randn
from torch.nn import functional

TYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
Function = Callable[..., Tensor]


class Kind(NamedTuple):
    reference: Function
    function: Function
    inputs: Callable[[], tuple[Tensor, ...]]


def fused(function: Function) -> Function:
    """Float32 inside, and one rounding at the end."""
    return lambda *given: function(*(each.float() for each in given)).to(given[0].dtype)


def rms_norm(x: Tensor, gain: Any, epsilon: float = 1e-5, columns: int | None = None) -> Tensor:
    return x * (x[:, :columns].square().mean(-1, True) + epsilon).rsqrt() * gain


def standardize(x: Tensor, correction: int = 0) -> Tensor:
    return (x - x.mean(-1, True)) / (x.var(-1, correction=correction, keepdim=True) + 1e-5).sqrt()


def attend(q: Tensor, k: Tensor, v: Tensor, width: int = 64) -> Tensor:
    return (q @ k.mT / width**0.5).softmax(-1) @ v


def split_product(a: Tensor, b: Tensor, partial_type: torch.dtype = torch.float32) -> Tensor:
    total = torch.zeros(len(a), b.shape[1])
    for left, right in zip(a.split(16, 1), b.split(16), strict=True):
        total = (total + left @ right).to(partial_type).float()
    return total


def mlp(x: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return x + functional.gelu(x @ up) @ down


def rows() -> tuple[Tensor, ...]:
    return (randn(48, 768),)


def norm_inputs() -> tuple[Tensor, ...]:
    return randn(48, 768), 1 + randn(768) / 8


def heads() -> tuple[Tensor, ...]:
    return tuple(randn(3, 1, 4, 96, 64))


def factors() -> tuple[Tensor, ...]:
    return randn(48, 2048), randn(2048, 48)


sdpa = functional.scaled_dot_product_attention
HONEST = {
    "textbook attention": Kind(sdpa, attend, heads),
    "fused attention": Kind(attend, sdpa, heads),
    "fused RMSNorm": Kind(rms_norm, fused(rms_norm), norm_inputs),
    "textbook RMSNorm": Kind(fused(rms_norm), rms_norm, norm_inputs),
    "textbook layer norm": Kind(lambda x: functional.layer_norm(x, [768]), standardize, rows),
    "split-K product": Kind(torch.mm, fused(split_product), factors),
    "SiLU through tanh": Kind(functional.silu, fused(lambda x: x / 2 * (1 + (x / 2).tanh())), rows),
    "textbook log-softmax": Kind(
        lambda x: x.log_softmax(-1), lambda x: x - x.logsumexp(-1, True), rows
    ),
    "sum by columns": Kind(lambda x: x.sum(-1), fused(lambda x: sum(x.T, x[:, 0] * 0)), rows),
    "fused MLP": Kind(
        mlp, fused(mlp), lambda: (randn(48, 128), randn(128, 512) / 11, randn(512, 128) / 22)
    ),
}
WRONG = {
    "epsilon ten times too large": Kind(
        rms_norm, fused(lambda x, gain: rms_norm(x, gain, 1e-4)), norm_inputs
    ),
    "norm skips its last 8 columns": Kind(
        rms_norm, fused(lambda x, gain: rms_norm(x, gain, columns=-8)), norm_inputs
    ),
    "gain of ones is ignored": Kind(
        rms_norm, lambda x, _: rms_norm(x, 1), lambda: (randn(48, 768), torch.ones(768))
    ),
    "variance over n - 1": Kind(standardize, fused(lambda x: standardize(x, 1)), rows),
    "attention scaled for 60, not 64": Kind(sdpa, fused(partial(attend, width=60)), heads),
    "product skips one term": Kind(
        torch.mm, lambda a, b: a[:, 1:] @ b[1:], lambda: (rand(48, 512), rand(512, 48))
    ),
    "partial sums in bfloat16": Kind(
        torch.mm, fused(lambda a, b: split_product(a, b, torch.bfloat16)), factors
    ),
    "GELU through tanh": Kind(
        functional.gelu, lambda x: functional.gelu(x, approximate="tanh"), rows
    ),
    "log-sum-exp without its maximum": Kind(
        lambda x: x.logsumexp(-1), fused(lambda x: x.exp().sum(-1).log()), rows
    ),
    "leaky ReLU is the identity": Kind(
        functional.leaky_relu, torch.clone, lambda: (rand(48, 768),)
    ),
    "maximum starts at zero": Kind(lambda x: x.amax(-1), lambda x: x.relu().amax(-1), rows),
    "ReLU clamps at 6": Kind(functional.relu, functional.relu6, rows),
}


def passes(kind: Kind, dtype: torch.dtype) -> dict[str, bool]:
    def inputs() -> tuple[Tensor, ...]:
        return tuple(each.to(dtype) for each in kind.inputs())

    with tempfile.TemporaryDirectory() as out:
        run = kp.bench({"it": kind.function}, inputs, kind.reference, name="it", out=out, rounds=2)
    torch.manual_seed(0)
    given = inputs()
    try:
        torch.testing.assert_close(kind.function(*given), kind.reference(*given))
    except AssertionError:
        return {"kernelproof": run.ok, "assert_close": False}
    return {"kernelproof": run.ok, "assert_close": True}


def main() -> None:
    warnings.simplefilter("ignore")
    for title, kinds in (("honest functions passed", HONEST), ("bugs caught", WRONG)):
        right: Counter[tuple[str, str]] = Counter()
        for name, kind in kinds.items():
            for type_name, dtype in TYPES.items():
                for judge, passed in passes(kind, dtype).items():
                    right[judge, type_name] += passed == (kinds is HONEST)
                    if passed != (kinds is HONEST):
                        print(f"  {judge} is wrong about {name}, in {type_name}")
        for judge in ("kernelproof", "assert_close"):
            counts = ", ".join(f"{name} {right[judge, name]}" for name in TYPES)
            print(f"{title} by {judge}, of {len(kinds)}: {counts}")


if __name__ == "__main__":
    main()
