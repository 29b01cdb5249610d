"""A small array library on the host model of a GPU, which has only the CUDA array interface.

Usage: on_model.py OUT [--captures] [--as cupy|numba.cuda]. It measures functions of those arrays.
"""

import contextlib
import ctypes
import importlib
import os
import sys
import types
from ctypes import byref, c_float, c_size_t, c_void_p

import numpy as np

sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)  # The module stands in for CUPTI too.
kp = importlib.import_module("kernelproof")
cuda = ctypes.CDLL(kp._core.__file__)
free = []  # As in a caching allocator, the last result's memory is the next one's.


def call(name, *arguments):
    if status := getattr(cuda, name)(*arguments):
        raise RuntimeError(f"{name} gave {status}")


class Array:
    def __init__(self):
        self.address = free.pop() if free else c_void_p()
        if not self.address:
            call("cudaMalloc", byref(self.address), c_size_t(256))
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": (64,),
            "typestr": "<f4",
            "data": (self.address.value, False),
        }

    def __del__(self):
        free.append(self.address)


class Library(kp.Framework):
    stream = None

    def owns(self, array):
        return isinstance(array, Array)

    def use_stream(self, handle, device):
        Library.stream = c_void_p(handle)

    def capture(self, work, handle):
        graph, executable, stream = c_void_p(), c_void_p(), c_void_p(handle)
        call("cudaStreamBeginCapture", stream, 0)
        try:
            work()
        finally:
            call("cudaStreamEndCapture", stream, byref(graph))
        call("cudaGraphInstantiateWithFlags", byref(executable), graph, c_size_t(0))
        return lambda: call("cudaGraphLaunch", executable, stream)


class Foreign:
    """What CuPy and numba make of another library's array."""

    __cuda_ndarray__ = flags = True
    device, dtype = contextlib.nullcontext(), np.float32

    def __init__(self, given, _dtype=None):
        self.given = given
        self.__cuda_array_interface__ = getattr(given, "__cuda_array_interface__", None)


class Uploaded(np.ndarray):
    pass


def asarray(given):
    return given.view(Uploaded) if isinstance(given, np.ndarray) else Foreign(given)


def reference(x, factor):
    assert isinstance(x, Uploaded) == (LIBRARY == "cupy")
    return x * factor


def inputs(factor):
    x, values = Array(), np.random.randn(64).astype(np.float32)
    call("cudaMemcpy", x.address, c_void_p(values.ctypes.data), c_size_t(256), 1)
    return Foreign(x) if LIBRARY else x, factor


def scale(x, factor, stream, zeroes=False):
    assert not LIBRARY or x.flags
    y = Array()
    if zeroes:
        call("cudaMemsetAsync", y.address, 0, c_size_t(256), Library.stream)
    source = c_void_p(x.__cuda_array_interface__["data"][0])
    call("model_scale", source, y.address, c_float(factor), 64, stream)
    return y


def forked(x, factor, joins):
    call("cudaEventRecord", event, Library.stream)
    call("cudaStreamWaitEvent", side, event, 0)
    y = scale(x, factor, side)
    call("cudaEventRecord", event, side)
    if joins:
        call("cudaStreamWaitEvent", Library.stream, event, 0)
    return y


side, event = c_void_p(), c_void_p()
call("cudaStreamCreateWithFlags", byref(side), 1)
call("cudaEventCreate", byref(event))
spare = [Array() for _ in range(16)]  # A capture allows no allocation.
spare.clear()
LIBRARY = sys.argv[-1] if "--as" in sys.argv else None
if LIBRARY:
    sys.modules[LIBRARY] = types.SimpleNamespace(
        ndarray=Foreign, empty=Foreign, asarray=asarray, device_array=Foreign, as_cuda_array=Foreign
    )
if "--captures" in sys.argv:
    kp.register_framework(Library())
functions = {
    "right": lambda x, factor: scale(x, factor, Library.stream),
    "wrong": lambda x, factor: scale(x, factor + 1, Library.stream),
    "aside": lambda x, factor: scale(x, factor, side),
    "forked": lambda x, factor: forked(x, factor, joins=True),
    "unjoined": lambda x, factor: forked(x, factor, joins=False),
    "on_stream_0": lambda x, factor: scale(x, factor, None, zeroes=True),
    "raises": lambda x, factor: 1 / 0,
}
kp.bench(
    functions,
    inputs,
    reference,
    axes={"factor": [2.0, 3.0]},
    out=sys.argv[1],
    rounds=2,
    batch=2,
    cache="warm",
)
assert not Library.stream
