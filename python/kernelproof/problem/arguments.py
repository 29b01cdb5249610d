"""What `inputs` returns, with a Slot in the place of each array."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.memory import is_array
from ..arrays.trees import Leaf, Path, leaves, mapped
from ..errors import InputError
from ..frameworks import framework_of, memory_of, settled
from ..pytorch.weights import module_of
from .slots import Held, Slot


@dataclass(frozen=True)
class Marked(Leaf):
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


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    module = module_of(function)
    is_called = module is not None and not inspect.ismethod(function)
    try:
        return inspect.signature(module.forward if is_called else function)
    except (TypeError, ValueError):
        return None


def bound_to(function: Callable[..., Any], args: Any, kwargs: Any) -> inspect.BoundArguments | None:
    """None if the function does not take these, or does not say."""
    signature = signature_of(function)
    try:
        return signature.bind(*args, **kwargs) if signature else None
    except TypeError:
        return None


def is_buffer_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.]{,89}(?<!_stream)(?<!_graph)", name, re.ASCII))


class Arguments:
    """A tuple or a list gives the positional arguments, and a mapping the keywords."""

    def __init__(self, made: Any, function: Callable[..., Any]) -> None:
        args, kwargs = tuple(made) if isinstance(made, tuple | list) else (made,), {}
        is_keyed = isinstance(made, Mapping) and all(isinstance(key, str) for key in made)
        if is_keyed and (bound_to(function, (), made) or not bound_to(function, args, {})):
            args, kwargs = (), dict(made)
        try:
            parameters = inspect.signature(function).parameters.values()
            self.names = [it.name for it in parameters if it.kind <= it.POSITIONAL_OR_KEYWORD]
        except (TypeError, ValueError):
            self.names = []
        self.slots: list[Slot] = []
        self.arrays: list[Any] = []  # These keep the slots' memory alive.
        self.args, self.kwargs = mapped(self.slot_for, (args, kwargs))
        if not any(slot.form.size for slot in self.slots):
            raise InputError("inputs must return an array, or arguments with an array among them")
        #: What must be the same in each call of `inputs`.
        self.outline = [
            str(leaf.form) if isinstance(leaf, Slot) else repr(leaf)
            for path, leaf in leaves((self.args, self.kwargs))
            if isinstance(leaf, Slot) or (np.isscalar(leaf) and len(path) == 2)
        ]

    def name_at(self, path: Path) -> str:
        is_keyword, place, *within = path
        root = place if is_keyword else self.names[place] if place < len(self.names) else ""
        if not is_buffer_name(root) or re.match(r"result|arg\d|\d", root):
            root = f"keyword{len(self.slots)}" if is_keyword else f"arg{place}"
        name = ".".join(map(str, [root, *within]))
        is_free = all(slot.name != name for slot in self.slots)
        return name if is_buffer_name(name) and is_free else f"{root}-{len(self.slots)}"

    def slot_for(self, path: Path, given: Any) -> Any:
        mark = marked(given)
        if is_array(mark.array):
            self.arrays.append(settled(mark.array))
            like = framework_of(mark.array).specimen(mark.array)
            form = replace(memory_of(self.arrays[-1]), owner=None)
            self.slots.append(Slot(self.name_at(path), mark.role, form, like, mark.is_as_given))
            if mark.role != "input" and self.slots[-1].count < form.size:
                raise InputError(f"inputs: {self.slots[-1].name} is written, but overlaps itself")
            return self.slots[-1]
        if mark is given:
            if not any(is_array(leaf) for _, leaf in leaves(mark.array)):
                raise InputError(f"inputs: {self.name_at(path)} is marked, but holds no array")
            return mapped(
                lambda at, it: self.slot_for(at, replace(mark, array=it)) if is_array(it) else it,
                mark.array,
                path,
            )
        return given

    @property
    def written(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.role != "input" and slot.form.size]

    def stored(self, values: "Arguments") -> dict[str, Held]:
        """Those of the same outline that are read, in the buffers of these."""
        return {
            slot.name: slot.stored(own.form, self.device)
            for slot, own in zip(self.slots, values.slots, strict=True)
            if slot.form.size and slot.role != "output"
        }

    @property
    def device(self) -> str:
        return next(slot.form.device for slot in self.slots if slot.form.size)

    def filled(self, array_for: Callable[[Slot], Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args, kwargs = mapped(
            lambda _, leaf: array_for(leaf) if isinstance(leaf, Slot) else leaf,
            (self.args, self.kwargs),
        )
        return args, kwargs
