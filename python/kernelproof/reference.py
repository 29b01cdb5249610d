"""Calls of the user's reference and check, on copies of the engine's tensors."""

import contextlib
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .errors import InputError, WrongResult
from .frameworks import framework_of, memory_of
from .layout import Places, Slot, arrays_in, keyed_leaves
from .memory import Memory


def accepts(function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # It has no signature.
        pass
    return True


def copy_of(each: Any, places: Places, in_own_type: bool = False, like: Any = None) -> Any:
    if not isinstance(each, Slot):
        return each
    like = each.like if like is None else like
    framework = framework_of(like)
    make = framework.for_control if in_own_type and each.is_float else framework.for_reference
    return make(each.copied(places), like)


@dataclass
class Computed:
    """One call of the reference."""

    returned: list[Memory | None]  # Without the marked arguments.
    left: list[Memory]  # In the marked arguments.
    arrays: list[Any]  # These keep the memory alive.

    def paired(self, count: int, has_check: bool) -> list[Memory | None]:
        """What it returns for so many outputs. Those that it leaves to the check are None."""
        present: list[Memory | None] = [each for each in self.returned if each is not None]
        if len(present) == count or not present or not has_check:
            return present
        return self.returned + [None] * (count - len(self.returned))


def call_reference(
    reference: Callable[..., Any], arguments: list[Any], places: Places, in_own_types: bool
) -> Computed:
    like = next(each.like for each in arguments if isinstance(each, Slot))
    precision = contextlib.nullcontext() if in_own_types else framework_of(like).in_float64()
    # Its warnings would be about inputs that the user never gave.
    with precision, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        given = [copy_of(each, places, in_own_types) for each in arguments]
        roles = [each.role if isinstance(each, Slot) else "input" for each in arguments]
        marked = [array for array, role in zip(given, roles, strict=True) if role != "input"]
        if not accepts(reference, *given):
            given = [array for array, role in zip(given, roles, strict=True) if role != "output"]
        try:
            parts = [arrays_in(leaf) for _, leaf in keyed_leaves(reference(*given))]
        except WrongResult as error:
            raise InputError(f"the reference: {error}") from None
        left = [memory_of(array) for array in marked]
        written = {memory.address for memory in left}
        returned = [memory_of(part[0]) if part else None for part in parts]
        fresh = [each for each in returned if each is None or each.address not in written]
        return Computed(fresh, left, [parts, marked])


def agree(computed: list[Memory | None], slots: list[Slot]) -> bool:
    return len(computed) == len(slots) and all(
        each is None or each.shape == slot.form.shape
        for each, slot in zip(computed, slots, strict=True)
    )


def call_check(
    check: Callable[..., Any],
    arguments: list[Any],
    outputs: list[Slot],
    before: Places,
    after: Places,
) -> str:
    like = next(each.like for each in arguments if isinstance(each, Slot))
    with framework_of(like).in_float64():
        verdict = check(
            tuple(copy_of(each, before) for each in arguments),
            tuple(copy_of(slot, after, like=like) for slot in outputs),
        )
        if verdict is None or isinstance(verdict, str):
            return verdict or ""
        return "" if verdict else "the check returned False"
