"""Calls of the user's reference and check, on copies of the engine's tensors."""

import contextlib
import inspect
import warnings
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from ..arrays.memory import Memory
from ..arrays.trees import leaves
from ..errors import InputError, Unavailable, describe
from ..frameworks import framework_of, memory_of, settled
from ..pytorch.compiler import uncompiled
from ..pytorch.gradients import among_arguments
from ..pytorch.weights import Weights
from .arguments import Arguments, bound_to
from .outcome import Outcome
from .slots import Places, Slot


def copy_of(slot: Slot, places: Places, like: Any, device: str, in_own_type: bool = False) -> Any:
    """Floats are in float64, unless `in_own_type`."""
    framework, form = framework_of(like), slot.form
    dtype = "f64" if form.is_float and not in_own_type else form.dtype
    copy = slot.copied(places, dtype, device if framework.has_arithmetic else "cpu")
    if copy.device != "cpu":
        return framework.wrap(copy, like)
    if in_own_type and form.is_float:
        return framework.for_control(copy, like)
    own = complex if form.is_complex else f"{dtype[0]}{copy.itemsize}"  # "b1" is a bool.
    return framework.for_reference(copy.view(own), like)


def is_out(argument: Any) -> bool:
    roles = {leaf.role for _, leaf in leaves(argument) if isinstance(leaf, Slot)}
    return roles == {"output"}


class Widening(Enum):
    """What becomes float64, beside the arguments."""

    none = auto()
    weights = auto()
    casts_too = auto()


class Reference:
    """How it is called on one case is found by trying, on the given inputs."""

    def __init__(
        self, function: Callable[..., Any], arguments: Arguments, weights: Weights
    ) -> None:
        self.function, self.arguments, self.weights = function, arguments, weights
        self.outs: dict[Any, Any] = {}  # What each `kp.out` becomes: a value, or nothing.
        self.widening = Widening.none

    def ways_with_outs(self) -> list[dict[int | str, Any]]:
        """In the order in which to try them.

        A `kp.out` would replace a default unnoticed. So it is bound to such a parameter only if
        that has its name, and if the reference gives no result without it.
        """
        args, kwargs = self.arguments.args, self.arguments.kwargs
        outs = {key: it for key, it in [*enumerate(args), *kwargs.items()] if is_out(it)}
        left_out: dict[int | str, Any] = dict.fromkeys(outs, inspect.Parameter.empty)
        bound = bound_to(self.function, args, kwargs)
        if not outs or bound is None:
            return [left_out]
        parameters = bound.signature.parameters
        landings = {id(value): parameters[name] for name, value in bound.arguments.items()}
        optional = {
            key: landings[id(it)]
            for key, it in outs.items()
            if id(it) in landings and landings[id(it)].default is not inspect.Parameter.empty
        }
        if not optional:
            return [{}, left_out]
        own_names = [slot.name for slot in self.arguments.slots if slot.role == "output"]
        if all(parameter.name in ("out", *own_names) for parameter in optional.values()):
            return [{key: parameter.default for key, parameter in optional.items()}, {}]
        return [left_out]

    def widenings(self) -> list[Widening]:
        """A module is meant to be widened, and a loose tensor only if it must be."""
        wide = [Widening.weights, Widening.casts_too] * bool(self.weights.narrow)
        return [*wide, Widening.none] if self.weights.modules else [Widening.none, *wide]

    def probe(self, places: Places) -> tuple[Outcome, Outcome | None]:
        """Its results in float64, and in the inputs' own types if it can run so."""
        found: list[tuple[Outcome, Outcome | None, Any, Widening]] = []
        errors: list[Exception] = []
        for outs in self.ways_with_outs():
            self.outs, control = outs, None
            with contextlib.suppress(Exception):  # First, so that it caches nothing in float64.
                control = self.call(places, True)
            self.weights.find()  # A lazy module has just made its own.
            try:
                exact = self.call_in_float64(places, control is not None)
            except Exception as error:
                errors.append(error)
                continue
            has_arrays = any(isinstance(leaf, Memory) for _, leaf in leaves(exact.returned))
            if has_arrays or not outs:
                found.append((exact, control, outs, self.widening))
            # If it ignores the outs, they may have taken the places of the arguments after them.
            names = [slot.name for slot in self.arguments.written if slot.role == "output"]
            wrote = not has_arrays or any(exact.left[name].view().any() for name in names)
            if has_arrays if outs else wrote:
                break
        if not found:
            silent = "the reference returns no array, and has no required parameter for the kp.out"
            raise errors[0] if errors else InputError(silent)
        exact, control, self.outs, self.widening = found[-1]
        return exact, control

    def call_in_float64(self, places: Places, has_control: bool) -> Outcome:
        errors = []
        for widening in self.widenings():
            self.widening = widening
            try:
                return self.call(places)
            except Exception as error:
                errors.append(error)
        if has_control and not isinstance(errors[0], Unavailable):
            cause = describe(errors[0])
            raise InputError(
                f"the reference runs in the inputs' own types, but not in float64: {cause}"
            ) from errors[0]
        raise errors[0]

    def call(self, places: Places, in_own_types: bool = False, watch: Any = None) -> Outcome:
        """`watch` is a context for the function's own work."""
        arguments = self.arguments
        with contextlib.ExitStack() as stack:
            # Its warnings would be about inputs that the user never gave.
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")
            stack.enter_context(uncompiled())
            if not in_own_types:
                stack.enter_context(framework_of(arguments.slots[0].like).in_float64())
            arrays = {
                slot.name: copy_of(slot, places, slot.like, arguments.device, in_own_types)
                for slot in arguments.slots
            }
            if self.widening is not Widening.none and not in_own_types:
                stack.enter_context(self.weights.widened(self.widening is Widening.casts_too))
            args, kwargs = arguments.filled(lambda slot: arrays[slot.name])
            given = {key: self.outs.get(key, it) for key, it in [*enumerate(args), *kwargs.items()]}
            given = {key: it for key, it in given.items() if it is not inspect.Parameter.empty}
            trained = among_arguments(arrays) + self.weights.trainable
            for _, tensor in trained:
                tensor.grad = None
            with watch or contextlib.nullcontext():
                result = self.function(
                    *(it for key, it in given.items() if isinstance(key, int)),
                    **{key: it for key, it in given.items() if isinstance(key, str)},
                )
            left = {slot.name: memory_of(arrays[slot.name]) for slot in arguments.written}
            written = {left[slot.name].address: slot for slot in arguments.written}
            try:
                outcome = Outcome(settled(result), written, trained)
            except InputError as error:
                raise InputError(f"the reference: {error}") from None
            outcome.left = left
            outcome.arrays.append(arrays)
            return outcome


def call_check(
    check: Callable[..., Any],
    arguments: Arguments,
    outputs: list[Slot],
    before: Places,
    after: Places,
) -> str:
    like, device = arguments.slots[0].like, arguments.device
    with framework_of(like).in_float64():
        args, kwargs = arguments.filled(lambda slot: copy_of(slot, before, slot.like, device))
        verdict = check(
            args or kwargs, tuple(copy_of(slot, after, like, device) for slot in outputs)
        )
        if verdict is None or isinstance(verdict, str):
            return verdict or ""
        return "" if verdict else "the check returned False"
