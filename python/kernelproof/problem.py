"""The user's functions as the callbacks of one workload. See python/bindings/workload.cpp."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from .axes import Axes, Point
from .calls import Calls
from .errors import InputError, Unavailable, WrongResult
from .frameworks import framework_of, memory_of, seeded
from .layout import (
    Marked,
    Slot,
    arguments_of,
    arrays_in,
    form_text,
    fresh_results,
    result_slots,
    slots_of,
)
from .memory import Memory

Function = Callable[..., Any]
AddressOf = Callable[[str], int]


@dataclass(frozen=True)
class Variant:
    """A function with axes of its own, which it gets as keywords, or one whose bits can vary."""

    function: Function
    axes: Mapping[str, Iterable[Any]] | None = None
    deterministic: bool = True


Functions = Function | Variant | Mapping[str, Function | Variant]


@dataclass
class Case:
    arguments: list[Any]
    results: list[Slot] = field(default_factory=list)

    @property
    def slots(self) -> list[Slot]:
        return [each for each in self.arguments if isinstance(each, Slot)]

    @property
    def written(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.role != "input"]


def plain_name(function: Any) -> str:
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__), flags=re.ASCII)


def accepts(function: Function, *arguments: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # It has no signature.
        pass
    return True


def unmarked(arguments: Iterable[Any]) -> list[Any]:
    return [each.array if isinstance(each, Marked) else each for each in arguments]


class Problem:
    #: A parent process calls no variant, which could crash, and so does not know their results.
    may_call_variants = True

    def __init__(
        self,
        functions: Functions,
        inputs: Function,
        reference: Function | None = None,
        axes: Mapping[str, Iterable[Any]] | None = None,
        name: str | None = None,
        tolerance: tuple[float, float] | None = None,
        check: Function | None = None,
    ) -> None:
        if not isinstance(functions, Mapping):
            functions = {
                plain_name(
                    functions.function if isinstance(functions, Variant) else functions
                ): functions
            }
        self.variants = {
            key: each if isinstance(each, Variant) else Variant(each)
            for key, each in functions.items()
        }
        if not self.variants or not all(callable(each.function) for each in self.variants.values()):
            raise InputError("give a function, or a dict of functions by their names")
        if not callable(inputs):
            raise InputError("inputs must be a function, since each fixture needs new arguments")
        if tolerance is not None and np.shape(tolerance) != (2,):
            raise InputError("tolerance must be (absolute, relative)")
        self.first = next(iter(self.variants.values())).function
        self.name = name or plain_name(reference or self.first)
        self.inputs, self.reference, self.check, self.tolerance = (
            inputs,
            reference,
            check,
            tolerance,
        )
        self.axes = Axes(axes)
        self.axis_lists = self.axes.lists
        self.own_axes = {key: Axes(each.axes) for key, each in self.variants.items()}
        self.variant_lists = [
            (key, self.own_axes[key].lists, each.deterministic)
            for key, each in self.variants.items()
        ]
        self.cases: dict[frozenset[Any], Case] = {}
        self.device = self.find_device()
        self.backend = self.device.partition(":")[0]

    def make_arguments(self, point: Point, seed: int) -> tuple[Any, ...]:
        keywords = self.axes.keywords(point)
        with contextlib.suppress(ValueError):
            if "seed" in inspect.signature(self.inputs).parameters:
                keywords.setdefault("seed", seed)
        with seeded(seed):
            return arguments_of(self.inputs(**keywords))

    def find_device(self) -> str:
        for point in self.axes.points():
            with contextlib.suppress(Unavailable):
                return (
                    Case(slots_of(self.make_arguments(point, 0), self.first)).slots[0].form.device
                )
        return "cpu"  # The engine says why there is no case.

    def case(self, point: Point) -> Case:
        key = frozenset(point.items())
        if key not in self.cases:
            case = Case(slots_of(self.make_arguments(point, 0), self.first))
            for slot in case.slots:
                if slot.form.device != self.device:
                    raise InputError(
                        f"inputs: {slot.name} is on {slot.form.device}, "
                        f"but another array is on {self.device}"
                    )
            case.results = result_slots(self.result_forms(point, case))
            # A sweep's arrays must not all stay alive: an empty one of each kind will do.
            case.arguments = [
                replace(each, like=framework_of(each.like).specimen(each.like))
                if isinstance(each, Slot)
                else each
                for each in case.arguments
            ]
            self.cases[key] = case
        return self.cases[key]

    def returned_forms(self, point: Point) -> Iterator[list[Memory]]:
        for name, variant in self.variants.items():
            for own in self.own_axes[name].points():
                arguments = self.make_arguments(point, 0)
                written = {
                    memory_of(each.array).address for each in arguments if isinstance(each, Marked)
                }
                try:
                    arrays = arrays_in(
                        variant.function(*unmarked(arguments), **self.own_axes[name].keywords(own))
                    )
                    yield fresh_results(arrays, written)
                except (Exception, SystemExit):
                    continue  # It fails again under the engine, which records that.

    def result_forms(self, point: Point, case: Case) -> list[Memory]:
        """The shapes are the reference's, and the types those of the first variant that agrees."""
        stand_in = [] if case.written else [case.slots[0].form]
        if not self.may_call_variants:
            return stand_in
        if self.reference is None:
            return next(self.returned_forms(point), []) or stand_in
        doubles = {
            slot.name: np.ascontiguousarray(slot.form.widened().transpose(slot.form.order))
            for slot in case.slots
        }
        shapes = [
            values.shape
            for values in self.expected(case, lambda name: doubles[name].ctypes.data)[0]
        ]
        may_stand_for_marked = shapes == [slot.form.shape for slot in case.written]
        for forms in self.returned_forms(point):
            if [form.shape for form in forms] == shapes or (not forms and may_stand_for_marked):
                return forms
        return (
            []
            if may_stand_for_marked
            else [replace(case.slots[0].form, shape=shape) for shape in shapes]
        )

    def expected(self, case: Case, address_of: AddressOf) -> tuple[list[Any], list[Any]]:
        """What the reference returns, and what it leaves in the marked arguments."""
        assert self.reference is not None
        with framework_of(case.slots[0].like).in_float64():
            given = [
                each.for_reference(address_of(each.name), each.like)
                if isinstance(each, Slot)
                else each
                for each in case.arguments
            ]
            roles = [each.role if isinstance(each, Slot) else "input" for each in case.arguments]
            marked = [array for array, role in zip(given, roles, strict=True) if role != "input"]
            if not accepts(self.reference, *given):
                given = [
                    array for array, role in zip(given, roles, strict=True) if role != "output"
                ]
            try:
                arrays = arrays_in(self.reference(*given))
            except WrongResult as error:
                raise InputError(f"the reference: {error}") from None
            left = [memory_of(array) for array in marked]
            fresh = fresh_results(arrays, {memory.address for memory in left})
            return [memory.widened() for memory in fresh], [memory.widened() for memory in left]

    # The engine calls the rest.

    def declare(self, point: Point) -> list[tuple[str, str, str, list[int]]]:
        case = self.case(point)
        return [slot.declared() for slot in case.slots + case.results]

    def fill(self, point: Point, seed: int, fixture: int, addresses: Mapping[str, int]) -> None:
        own_seed = int(np.random.SeedSequence([seed, fixture]).generate_state(1)[0])
        made, first = (
            slots_of(self.make_arguments(point, own_seed), self.first),
            self.case(point).arguments,
        )
        texts = [
            [
                form_text(each.form)
                if isinstance(each, Slot)
                else repr(each)
                if np.isscalar(each)
                else type(each).__name__
                for each in side
            ]
            for side in (first, made)
        ]
        if texts[0] != texts[1]:
            raise InputError(
                f"inputs gave {texts[0]} and then {texts[1]}; "
                "only the values in its arrays may change"
            )
        for slot, new in zip(first, made, strict=True):
            if isinstance(slot, Slot) and slot.role != "output":
                new.form.copy_to(slot.at(addresses[slot.name]))

    def compute(self, point: Point, address_of: AddressOf) -> None:
        case = self.case(point)
        returned, left = self.expected(case, address_of)
        # A reference may return what the variants write in place.
        values = returned if returned and not case.results else returned + left
        slots = case.results + case.written
        if [each.shape for each in values] != [slot.form.shape for slot in slots]:
            raise InputError(
                "the shapes of the reference's results change with the values of its inputs"
            )
        for slot, each in zip(slots, values, strict=True):
            slot.doubles_at(address_of(slot.name))[...] = each

    def judge(self, point: Point, before: AddressOf, after: AddressOf) -> str:
        assert self.check is not None
        case = self.case(point)
        like = case.slots[0].like
        with framework_of(like).in_float64():
            inputs = [
                each.for_reference(before(each.name), each.like) if isinstance(each, Slot) else each
                for each in case.arguments
            ]
            outputs = [
                slot.for_reference(after(slot.name), like) for slot in case.results + case.written
            ]
            verdict = self.check(tuple(inputs), tuple(outputs))
            if verdict is None or isinstance(verdict, str):
                return verdict or ""
            return "" if verdict else "the check returned False"

    def prepare(
        self,
        name: str,
        point: Point,
        own: Point,
        addresses: Mapping[str, int],
        device: str,
        stream: int,
    ) -> Calls:
        if device != self.device:
            raise WrongResult(f"its arrays are on {self.device}, but the run is on {device}")
        function = partial(self.variants[name].function, **self.own_axes[name].keywords(own))
        case = self.case(point)
        return Calls(function, case.arguments, case.results, addresses, device, stream)
