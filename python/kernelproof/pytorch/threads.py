"""PyTorch's threads spin for up to 200 ms after a call, so the engine's loops run on them."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator

from .. import _core


@contextlib.contextmanager
def lent_to_engine() -> Iterator[None]:
    # Looked up from PyTorch's own module, since a process may hold several OpenMP libraries.
    fork = getattr(ctypes.CDLL(sys.modules["torch"]._C.__file__), "GOMP_parallel", None)
    _core.borrow_threads(ctypes.cast(fork, ctypes.c_void_p).value or 0)
    try:
        yield
    finally:
        _core.borrow_threads(0)
