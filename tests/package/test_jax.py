import time

import kernelproof as kp
import numpy as np
import pytest

jax = pytest.importorskip("jax")


def test_jitted_functions_are_checked_on_each_new_input():
    def inputs(seed, dtype):
        return jax.random.normal(jax.random.key(seed), (8, 32), dtype)

    def cubed(x):
        return x * x * x

    functions = {
        "right": jax.jit(lambda x: cubed(x.astype("float32")).astype(x.dtype)),
        "wrong": jax.jit(jax.numpy.square),
    }
    run = kp.bench(functions, inputs, cubed, axes={"dtype": ["float32", "bfloat16"]}, rounds=2)
    assert not run.weak and not jax.config.jax_enable_x64
    assert [list(case["variants"]) for case in run.summary["cases"].values()] == 2 * [
        ["right_stream"]
    ]


def test_asynchronous_work_is_waited_for():
    class Late:
        """An array whose values are there only after a wait."""

        def __init__(self, x):
            self.x, self.values = x, np.zeros_like(x)

        def __dlpack__(self, **options):
            return self.values.__dlpack__(**options)

    class Lazy(kp.Framework):
        def owns(self, array):
            return isinstance(array, Late)

        def wait(self, late):
            time.sleep(0.002)
            late.values[:] = -late.x

    kp.register_framework(Lazy())
    run = kp.bench(Late, lambda: np.random.randn(9), np.negative, rounds=2)
    assert (
        run.summary["cases"]["negative"]["variants"]["Late_stream"]["device_single_us"]["p10"]
        > 2000
    )


def test_registered_pytrees_are_arguments_and_results(tried):
    class Box:
        def __init__(self, x):
            self.x = x

    jax.tree_util.register_pytree_node(Box, lambda it: ([it.x], None), lambda _, x: Box(*x))
    functions = {"right": jax.jit(lambda it: Box(-it.x)), "wrong": jax.jit(lambda it: Box(it.x))}
    found = tried(
        functions,
        lambda seed: Box(jax.random.normal(jax.random.key(seed), (9,))),
        lambda it: Box(-it.x),
    )
    assert found.passing == ["right"]
