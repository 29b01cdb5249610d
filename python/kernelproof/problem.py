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
    Places,
    Slot,
    arguments_of,
    arrays_in,
    form_text,
    keyed_leaves,
    result_slots,
    slots_of,
)
from .precision import Tolerance, check_tolerance, coarsest_of, fineness, with_tolerances
from .reference import Computed, agree, call_check, call_reference

Function = Callable[..., Any]


@dataclass(frozen=True)
class Variant:
    """A function with axes of its own, which it gets as keywords, or whose bits can vary, or which
    rounds to "tf32", "bf16" or "f16" although its inputs are wider."""

    function: Function
    axes: Mapping[str, Iterable[Any]] | None = None
    deterministic: bool = True
    computes_in: str | None = None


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

    def state_tolerance(self, tolerance: Tolerance) -> None:
        stated = {
            slot.name: slot for slot in with_tolerances(self.results + self.written, tolerance)
        }
        self.results = [stated[slot.name] for slot in self.results]
        self.arguments = [
            stated.get(each.name, each) if isinstance(each, Slot) else each
            for each in self.arguments
        ]


def plain_name(function: Any) -> str:
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__), flags=re.ASCII)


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
        tolerance: Tolerance | None = None,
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
        if tolerance is not None:
            check_tolerance(tolerance)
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
            (key, self.own_axes[key].lists, each.deterministic, str(each.computes_in or ""))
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
            case.results = self.find_results(point, case)
            if self.tolerance is not None and self.may_call_variants:
                case.state_tolerance(self.tolerance)
            # A sweep's arrays must not all stay alive: an empty one of each kind will do.
            case.arguments = [
                replace(each, like=framework_of(each.like).specimen(each.like))
                if isinstance(each, Slot)
                else each
                for each in case.arguments
            ]
            self.cases[key] = case
        return self.cases[key]

    def returned_slots(self, point: Point) -> Iterator[list[Slot]]:
        """Each variant's results, beginning with those that declare no precision."""
        for name, variant in sorted(self.variants.items(), key=lambda it: bool(it[1].computes_in)):
            for own in self.own_axes[name].points():
                arguments = self.make_arguments(point, 0)
                written = {
                    memory_of(each.array).address
                    for each in arguments
                    if isinstance(each, Marked) and each.role != "input"
                }
                try:
                    keywords = self.own_axes[name].keywords(own)
                    found = [
                        (key, memory_of(array))
                        for key, leaf in keyed_leaves(
                            variant.function(*unmarked(arguments), **keywords)
                        )
                        for array in arrays_in(leaf)
                    ]
                except (Exception, SystemExit):
                    continue  # It fails again under the engine, which records that.
                fresh = [(key, form) for key, form in found if form.address not in written]
                yield result_slots([form for _, form in fresh], [key for key, _ in fresh])

    def find_results(self, point: Point, case: Case) -> list[Slot]:
        """The shapes are the reference's, and the types those of the first variant that agrees."""
        stand_in = result_slots([] if case.written else [case.slots[0].form])
        if not self.may_call_variants:
            return stand_in
        if self.reference is None:
            slots = next(self.returned_slots(point), []) or stand_in
            return [replace(slot, coarsest=slot.form.dtype) for slot in slots]
        exact, *control = self.probe_reference(case)
        has_check = self.check is not None
        may_stand_for_marked = agree(exact.paired(len(case.written), has_check), case.written)
        too_coarse = []
        for slots in self.returned_slots(point):
            if not slots and may_stand_for_marked:
                return []
            if not agree(exact.paired(len(slots), has_check), slots):
                continue
            computed = [each.paired(len(slots), has_check) for each in (exact, *control)]
            for place, computed_forms in enumerate(zip(*computed, strict=False)):
                types = [form.dtype for form in computed_forms if form is not None]
                if types:
                    slots[place] = replace(slots[place], coarsest=coarsest_of(case.slots, types))
            if all(
                fineness(it.form.dtype) >= fineness(it.coarsest or it.form.dtype) for it in slots
            ):
                return slots
            too_coarse.append(slots)
        if too_coarse:
            return max(too_coarse, key=lambda slots: [fineness(it.form.dtype) for it in slots])
        forms = [replace(case.slots[0].form, shape=each.shape) for each in exact.returned if each]
        return [] if may_stand_for_marked else result_slots(forms)

    def probe_reference(self, case: Case) -> list[Computed]:
        """In float64, and then in the inputs' own types if it can run so."""
        assert self.reference is not None
        bits = {slot.name: slot.form.view() for slot in case.slots if slot.role != "output"}
        places = {
            slot.name: (bits[slot.name].ctypes.data, slot.form.dtype)
            for slot in case.slots
            if slot.name in bits
        }
        calls = [call_reference(self.reference, case.arguments, places, False)]
        with contextlib.suppress(Exception):
            calls.append(call_reference(self.reference, case.arguments, places, True))
        return calls

    # The engine calls the rest.

    def declare(self, point: Point) -> list[tuple[Any, ...]]:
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

    def compute(
        self, point: Point, places: Places, in_own_types: bool, room: Callable[[str, str], int]
    ) -> None:
        assert self.reference is not None
        case = self.case(point)
        computed = call_reference(self.reference, case.arguments, places, in_own_types)
        slots = case.results + case.written
        values = computed.paired(len(case.results or slots), self.check is not None)
        if case.results or not values:  # Or else it returns what the variants write in place.
            values = [*values, *computed.left]
        if not agree(values, slots):
            raise InputError(
                "the shapes of the reference's results change with the values of its inputs"
            )
        for slot, memory in zip(slots, values, strict=True):
            if memory is not None:
                memory.copy_to(slot.at(room(slot.name, memory.dtype)).with_type(memory.dtype))

    def judge(self, point: Point, before: Places, after: Places) -> str:
        assert self.check is not None
        case = self.case(point)
        return call_check(self.check, case.arguments, case.results + case.written, before, after)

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
        computes_in = self.variants[name].computes_in or ""
        return Calls(function, case.arguments, case.results, addresses, device, stream, computes_in)
