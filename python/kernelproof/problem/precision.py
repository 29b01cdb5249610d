"""How coarse a result's type may be, and the tolerances that a user states."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .. import _core
from ..arrays.memory import Memory
from ..errors import InputError, WrongResult
from .slots import Slot

Pair = tuple[float, float]
Tolerance = Pair | Mapping[Any, Pair]


def fineness(dtype: str) -> int:
    """An integer type is exact, and so finer than any float."""
    return _core.fraction_bits(dtype) or 64


def coarsest_of(inputs: list[Slot], computed: Iterable[str]) -> str:
    """Of the inputs' float types and those of the reference's result."""
    floats = [slot.form.dtype for slot in inputs if slot.form.is_float and slot.role != "output"]
    return min([*(floats or ["f32"]), *computed], key=fineness)


def require_form(memory: Memory, slot: Slot, computes_in: str) -> None:
    if memory.dtype != slot.form.dtype and not (memory.is_float and slot.form.is_float):
        raise WrongResult(f"it returns {memory}, where {slot.form} is expected")
    if slot.coarsest is None or slot.tolerance is not None or memory.dtype == computes_in:
        return
    if fineness(memory.dtype) < fineness(slot.coarsest):
        declare = f'give it computes_in="{memory.dtype}", or ' * (memory.itemsize == 2)
        raise WrongResult(
            f"it returns {memory.dtype}, which is coarser than the {slot.coarsest} that is "
            f"expected; if that is meant, {declare}cast the reference's result too"
        )


def check_tolerance(tolerance: Tolerance) -> None:
    pairs = tolerance.values() if isinstance(tolerance, Mapping) else [tolerance]
    if any(np.shape(pair) != (2,) for pair in pairs):
        raise InputError("tolerance must be (absolute, relative), or a dict of those by output")


def state_tolerances(outputs: list[Slot], tolerance: Tolerance) -> None:
    """One pair is for the float outputs, and leaves indices exact, unless there are no floats."""
    if not isinstance(tolerance, Mapping):
        has_floats = any(slot.form.is_float for slot in outputs)
        tolerance = {
            place: tolerance
            for place, slot in enumerate(outputs)
            if slot.form.is_float == has_floats
        }
    names = [{place, slot.name, slot.key} - {None} for place, slot in enumerate(outputs)]
    for key, (absolute, relative) in tolerance.items():
        places = [place for place, own in enumerate(names) if key in own]
        if len(places) != 1 or outputs[places[0]].tolerance is not None:
            known = ", ".join(f"{at} ({slot.key or slot.name})" for at, slot in enumerate(outputs))
            raise InputError(
                f"tolerance: {key!r} must name one output, and no output twice; they are {known}"
            )
        outputs[places[0]].tolerance = float(absolute), float(relative)
