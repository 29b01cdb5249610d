"""How one case's arguments and results map to the engine's buffers."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, WrongResult
from .frameworks import framework_of, memory_of
from .memory import Memory, dense_strides, is_array


@dataclass(frozen=True)
class Marked:
    array: Any
    role: str


def out(array: Any) -> Marked:
    """Marks an argument that the function writes and does not read."""
    return Marked(array, "output")


def inout(array: Any) -> Marked:
    """Marks an argument that the function reads, and updates in place."""
    return Marked(array, "inout")


@dataclass(frozen=True)
class Slot:
    """One buffer. Its axes lie in the order in which the user's array has them."""

    name: str
    role: str
    form: Memory
    like: Any = None  # The array that it stands for; None for a result.

    def declared(self) -> tuple[str, str, str, list[int]]:
        return (
            self.name,
            self.role,
            self.form.dtype,
            [self.form.shape[axis] for axis in self.form.order] or [1],
        )

    def at(self, address: int, device: str = "cpu") -> Memory:
        return replace(self.form, address=address, device=device)

    def doubles_at(self, address: int) -> NDArray[np.float64]:
        return replace(self.at(address), dtype="f64", itemsize=8).view(np.float64)

    def for_reference(self, address: int, like: Any) -> Any:
        """A copy in float64. Integers stay integers, since they may be indices."""
        kind = self.form.dtype[0]
        dtype: Any = (
            bool
            if self.form.dtype == "bool"
            else f"{kind}{self.form.itemsize}"
            if kind in "iu"
            else np.float64
        )
        return framework_of(like).for_reference(self.doubles_at(address).astype(dtype), like)


def form_text(form: Memory) -> str:
    return f"{'x'.join(map(str, form.shape)) or 'a scalar'} {form.dtype}"


def arguments_of(made: Any) -> tuple[Any, ...]:
    return tuple(made) if isinstance(made, tuple | list) else (made,)


def slots_of(arguments: tuple[Any, ...], function: Callable[..., Any]) -> list[Any]:
    """A Slot for each array, named as in `function`. Other arguments stay as they are."""
    try:
        parameters = inspect.signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):
        names = []
    slots: list[Any] = []
    for place, given in enumerate(arguments):
        marked = given if isinstance(given, Marked) else Marked(given, "input")
        name = names[place] if place < len(names) else ""
        if not re.fullmatch(r"(?!result|arg\d)\w+(?<!_stream)(?<!_graph)", name, re.ASCII):
            name = f"arg{place}"
        if not is_array(marked.array):
            holds_arrays = isinstance(given, tuple | list | Mapping) and any(
                map(is_array, leaves(given))
            )
            if marked is given or holds_arrays:
                raise InputError(
                    f"inputs: {name} must be one array; give each array as an argument of its own"
                )
            slots.append(given)
            continue
        form = memory_of(marked.array)
        if form.size > 0 and not form.lies_in(form.order):
            raise InputError(
                f"inputs: {name} is a slice or a broadcast; "
                "give the whole array, and take that view in the function"
            )
        slots.append(Slot(name, marked.role, form, marked.array))
    if not any(isinstance(slot, Slot) for slot in slots):
        raise InputError("inputs must return an array, or a tuple of arguments with an array in it")
    return slots


def leaves(value: Any) -> list[Any]:
    if hasattr(value, "shape"):
        return [value]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return [leaf for part in value for leaf in leaves(part)]
    return [] if value is None else [value]


def arrays_in(returned: Any) -> list[Any]:
    arrays = [
        np.asarray(leaf) if isinstance(leaf, np.generic | int | float) else leaf
        for leaf in leaves(returned)
    ]
    for array in arrays:
        if not is_array(array):
            raise WrongResult(f"it returns a {type(array).__name__}, which is no array")
    return arrays


def fresh_results(arrays: list[Any], written: set[int]) -> list[Memory]:
    """Those that are not just the marked arguments, which lie at the `written` addresses."""
    return [memory for memory in map(memory_of, arrays) if memory.address not in written]


def result_slots(forms: list[Memory]) -> list[Slot]:
    return [
        Slot(
            f"result{place if len(forms) > 1 else ''}",
            "output",
            replace(form, strides=dense_strides(form.shape, tuple(range(len(form.shape))))),
        )
        for place, form in enumerate(forms)
    ]
