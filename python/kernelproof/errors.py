"""The exceptions, and how one of a user's is put into a run."""

import traceback
from pathlib import Path


class InputError(ValueError):
    """A wrong call, or input that cannot be read."""


class OutputError(OSError):
    """A file could not be written."""


class ResourceError(RuntimeError):
    """There is no usable device, or too little memory."""


class Unavailable(Exception):
    """Raise it in `inputs` to skip a case, or in a function to skip that variant."""


class WeakProofWarning(UserWarning):
    """A wrong or idle function could have passed too."""


class WrongResult(Exception):
    """What a function returned cannot be the right result."""


def is_lack_of_memory(error: BaseException) -> bool:
    """On the CPU PyTorch has no class for it, and JAX has none at all."""
    words = "RESOURCE_EXHAUSTED", "DefaultCPUAllocator", "CUDA out of memory"
    return (
        isinstance(error, MemoryError | ResourceError)
        or type(error).__name__ == "OutOfMemoryError"
        or (isinstance(error, RuntimeError) and any(each in str(error) for each in words))
    )


def describe(error: BaseException) -> str:
    """The traceback on one line, innermost call first."""
    if isinstance(error, WrongResult):
        return str(error)
    own = Path(__file__).parent
    places = [
        f"in {frame.name} at {Path(frame.filename).name}:{frame.lineno}"
        for frame in reversed(traceback.extract_tb(error.__traceback__))
        if not Path(frame.filename).is_relative_to(own)
    ]
    message = f"{type(error).__name__}: {error}"
    message = " ".join(message.encode(errors="backslashreplace").decode().split())[:2000]
    return f"{message} ({', called '.join(places[:30])})" if places else message
