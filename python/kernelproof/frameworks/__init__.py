"""Which library owns an array, and a result as plain memory."""

from typing import Any

import numpy as np

from ..arrays.memory import Memory, is_array
from ..arrays.trees import LeftOut, parts_of
from ..pytorch.tensors import Torch
from .base import Framework
from .libraries import CuPy, Jax, Numba, NumPy

__all__ = ["Framework", "framework_of", "is_plain", "memory_of", "register_framework", "settled"]

FRAMEWORKS = [NumPy(), Torch(), Jax(), CuPy(), Numba()]
ANY_OTHER = Framework()


def register_framework(framework: Framework) -> None:
    """It is asked before those that are built in."""
    FRAMEWORKS.insert(0, framework)


def framework_of(array: Any) -> Framework:
    for framework in FRAMEWORKS:
        if framework.owns(array):
            return framework
    return ANY_OTHER


def memory_of(array: Any) -> Memory:
    return framework_of(array).describe(array)


def is_plain(value: Any) -> bool:
    """Whether it is an array whose type alone says that it has been computed."""
    return framework_of(value).is_plain(value)


def settled(value: Any, waits: bool = True) -> Any:
    """A result in which nothing is left to compute, in plain dicts and lists. This is timed."""
    if value is None or isinstance(value, np.generic) and not isinstance(value, str):
        return value
    if is_array(value):
        framework = framework_of(value)
        if waits:
            framework.wait(value)
        return framework.settle(value)
    parts = parts_of(value)
    if isinstance(parts, list):
        return [settled(part, waits) for part in parts]
    if parts is not None:
        return type(parts)({key: settled(part, waits) for key, part in parts.items()})
    for number in (bool, int, float, complex):
        if isinstance(value, number):
            return number(value)
    return LeftOut(type(value).__name__)
