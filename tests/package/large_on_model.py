"""Measures large arrays on the host model of a GPU, and prints what was brought to the host.

Usage: large_on_model.py OUT VARIANT... Its array library computes with NumPy, by its own transfers.
"""

import ctypes
import importlib
import os
import sys
from ctypes import byref, c_size_t, c_void_p

import numpy as np

sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)  # The module stands in for CUPTI too.
kp = importlib.import_module("kernelproof")
cuda = ctypes.CDLL(kp._core.__file__)
brought = c_size_t.in_dll(cuda, "model_large_downloads")
SHAPE = (40, 1024)
frees = []


class Array:
    def __init__(self, values):
        self.address = c_void_p()
        values = values if values.flags.forc else values.copy()
        assert not cuda.cudaMalloc(byref(self.address), c_size_t(values.nbytes))
        start = c_void_p(values.ctypes.data)
        assert not cuda.cudaMemcpy(self.address, start, c_size_t(values.nbytes), 1)
        self.__cuda_array_interface__ = {
            **values.__array_interface__,
            "data": (self.address.value, False),
        }

    def __del__(self):
        cuda.cudaFree(self.address)


class Library(kp.Framework):
    has_arithmetic = True

    def owns(self, array):
        return isinstance(array, Array)

    def for_control(self, copy, like):
        return copy.view(copy.dtype.replace("f32", "f4").replace("f16", "f2"))


def on_host(array):
    if isinstance(array, np.ndarray):
        return array
    before, values = brought.value, array.view(f"f{array.itemsize}")
    brought.value = before
    return values


def inputs():
    x = Array(np.random.randn(SHAPE[0], 2 * SHAPE[1]).astype(np.float32))
    x.__cuda_array_interface__.update(shape=SHAPE, strides=(8 * SHAPE[1], 8))
    return x, Array(np.random.randn(*SHAPE).astype(np.float16))


def computed(x, w):
    sums = np.cumsum(on_host(x) * on_host(w), -1)
    return sums, np.floor(on_host(x) * 100).astype(np.int32)


def plain(x, w):
    return tuple(map(Array, computed(x, w)))


def reference(x, w):
    """If the GPU is crowded, a call on nudged inputs finds no memory until some is freed."""
    free, total = c_size_t(), c_size_t()
    cuda.cudaMemGetInfo(byref(free), byref(total))
    frees.append(free.value)
    if "CROWDED" in os.environ and len(frees) in (6, 7) and free.value <= frees[5]:
        raise RuntimeError("CUDA out of memory")
    return plain(x, w)


def changed(change):
    def function(x, w):
        sums, steps = computed(x, w)
        return Array(change(sums)), Array(steps)

    return function


def one_off(sums):
    sums[-1, -1] += 1
    return sums


def noisy(sums):
    sums[0, np.random.default_rng().integers(SHAPE[1])] *= np.float32(1 + 2**-23)
    return sums


functions = {
    "plain": plain,
    "transposed": changed(np.asfortranarray),
    "wide": changed(np.float64),
    "varies": kp.Variant(changed(noisy), deterministic=False),
    "wrong": changed(one_off),
}
kp.register_framework(Library())
chosen = {name: functions[name] for name in sys.argv[2:]}
kp.bench(chosen, inputs, reference, out=sys.argv[1], rounds=2, batch=2, cache="warm", no_cupti=True)
print("brought", brought.value / (SHAPE[0] * SHAPE[1]))
