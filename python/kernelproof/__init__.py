"""Times functions of arrays, and proves their results. `bench` is the place to start."""

from ._core import version as __version__
from .arrays.memory import Memory
from .commands import compare, gate_tensors, trace, verify
from .errors import InputError, OutputError, ResourceError, Unavailable, WeakProofWarning
from .frameworks import Framework, register_framework
from .layers import record_layers
from .measuring import bench, main
from .problem.arguments import as_given, inout, out
from .problem.problem import Variant
from .run import Run, load

__all__ = [
    "Framework",
    "InputError",
    "Memory",
    "OutputError",
    "ResourceError",
    "Run",
    "Unavailable",
    "Variant",
    "WeakProofWarning",
    "__version__",
    "as_given",
    "bench",
    "compare",
    "gate_tensors",
    "inout",
    "load",
    "main",
    "out",
    "record_layers",
    "register_framework",
    "trace",
    "verify",
]
