"""PyTorch's threads spin for up to 200 ms after a call, so the engine's loops run on them."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path

from .. import _core


def is_forked() -> bool:
    """Whether this process is a copy that has executed nothing since. Its OpenMP may hang."""
    flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
    return bool(flags & 0x40)  # PF_FORKNOEXEC


@contextlib.contextmanager
def lent_to_engine() -> Iterator[None]:
    # Looked up from PyTorch's own module, since a process may hold several OpenMP libraries.
    fork = getattr(ctypes.CDLL(sys.modules["torch"]._C.__file__), "GOMP_parallel", None)
    if fork is not None and not is_forked():
        _core.borrow_threads(ctypes.cast(fork, ctypes.c_void_p).value or 0)
    try:
        yield
    finally:
        _core.borrow_threads(0)
