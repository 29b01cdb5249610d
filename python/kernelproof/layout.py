"""How one case's arguments and results map to the engine's buffers."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import InputError, WrongResult
from .frameworks import memory_of
from .memory import Memory, dense_strides, is_array

#: Where the engine holds each of some buffers on the host: an address and a type, by name.
Places = Mapping[str, tuple[int, str]]


@dataclass(frozen=True)
class Marked:
    array: Any
    role: str = "input"
    is_as_given: bool = False


def marked(given: Any) -> Marked:
    return given if isinstance(given, Marked) else Marked(given)


def out(array: Any) -> Marked:
    """Marks an argument that the function writes and does not read."""
    return Marked(marked(array).array, "output")


def inout(array: Any) -> Marked:
    """Marks an argument that the function reads, and updates in place."""
    return replace(marked(array), role="inout")


def as_given(array: Any) -> Marked:
    """Marks an argument whose values have a domain, so that no stress input changes them."""
    return replace(marked(array), is_as_given=True)


@dataclass(frozen=True)
class Slot:
    """One buffer. Its axes lie in the order in which the user's array has them."""

    name: str
    role: str
    form: Memory
    like: Any = None  # The array that it stands for; None for a result.
    is_as_given: bool = False
    key: Any = None  # A result's, in the dict or the named tuple that holds it.
    tolerance: tuple[float, float] | None = None
    coarsest: str | None = None  # The float type that a result may have at worst, if any.

    @property
    def is_float(self) -> bool:
        return _core.fraction_bits(self.form.dtype) is not None

    def declared(self) -> tuple[Any, ...]:
        shape = [self.form.shape[axis] for axis in self.form.order] or [1]
        is_as_given = self.is_as_given and self.role != "output"
        return self.name, self.role, self.form.dtype, shape, is_as_given, self.tolerance

    def at(self, address: int, device: str = "cpu") -> Memory:
        return replace(self.form, address=address, device=device)

    def copied(self, places: Places) -> NDArray[Any]:
        """Its values in float64, or zeros if it has no place. Integers stay as they are."""
        dtype: Any = np.float64
        if not self.is_float:
            dtype = (
                bool if self.form.dtype == "bool" else f"{self.form.dtype[0]}{self.form.itemsize}"
            )
        if self.name not in places:
            order = self.form.order
            zeros = np.zeros([self.form.shape[axis] for axis in order], dtype)
            return zeros.transpose(np.argsort(order))
        address, held_as = places[self.name]
        memory = self.at(address).with_type(held_as)
        return memory.widened() if self.is_float else memory.view().astype(dtype)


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
        mark = marked(given)
        name = names[place] if place < len(names) else ""
        if not re.fullmatch(r"(?!result|arg\d)\w+(?<!_stream)(?<!_graph)", name, re.ASCII):
            name = f"arg{place}"
        if not is_array(mark.array):
            holds_arrays = isinstance(given, tuple | list | Mapping) and any(
                map(is_array, leaves(given))
            )
            if mark is given or holds_arrays:
                raise InputError(
                    f"inputs: {name} must be one array; give each array as an argument of its own"
                )
            slots.append(given)
            continue
        form = memory_of(mark.array)
        if form.size > 0 and not form.lies_in(form.order):
            raise InputError(
                f"inputs: {name} is a slice or a broadcast; "
                "give the whole array, and take that view in the function"
            )
        slots.append(Slot(name, mark.role, form, mark.array, mark.is_as_given))
    if not any(isinstance(slot, Slot) for slot in slots):
        raise InputError("inputs must return an array, or a tuple of arguments with an array in it")
    return slots


def keyed_leaves(value: Any, key: Any = None) -> list[tuple[Any, Any]]:
    """Each with its key or its field's name, if it has one. None is a leaf too."""
    if hasattr(value, "shape") or not isinstance(value, Mapping | tuple | list):
        return [(key, value)]
    parts: Iterable[tuple[Any, Any]] = (
        value.items()
        if isinstance(value, Mapping)
        else zip(getattr(value, "__match_args__", [key] * len(value)), value, strict=True)
    )
    return [leaf for own, part in parts for leaf in keyed_leaves(part, own)]


def leaves(value: Any) -> list[Any]:
    if hasattr(value, "shape"):  # This runs just before each timed call.
        return [value]
    return [leaf for _, leaf in keyed_leaves(value) if leaf is not None]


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


def result_slots(forms: list[Memory], keys: list[Any] | None = None) -> list[Slot]:
    return [
        Slot(
            f"result{place if len(forms) > 1 else ''}",
            "output",
            replace(form, strides=dense_strides(form.shape, tuple(range(len(form.shape))))),
            key=keys[place] if keys else None,
        )
        for place, form in enumerate(forms)
    ]
