"""One case's buffers, found by calling the reference and the variants once."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .. import _core
from ..errors import InputError, WrongResult
from ..pytorch.compiler import compiler_notes
from ..pytorch.counts import Work, counting
from ..pytorch.weights import Weights, module_of
from .arguments import Arguments
from .calls import Calls, Subject
from .precision import coarsest_of, fineness
from .reference import Reference
from .results import Outcome, Results, output_slot, results_like
from .settings import Scope, as_text
from .slots import Places, Slot


@dataclass
class Case:
    arguments: Arguments
    scope: Scope  # The settings that `inputs` left.
    subjects: dict[Any, Subject]
    reference: Reference | None = None
    results: Results = field(default_factory=Results)
    flops: int = 0
    weight_bytes: int = 0

    @property
    def allocated(self) -> list[Slot]:
        return [slot for _, slot in self.results.returned] + self.results.gradients

    @property
    def outputs(self) -> list[Slot]:
        """As `check` gets them, and as `tolerance` counts them."""
        returned = [slot for _, slot in self.results.returned]
        return returned + self.arguments.written + self.results.gradients

    @property
    def buffers(self) -> list[Slot]:
        return [slot for slot in self.arguments.slots + self.allocated if slot.form.size]

    def facts(self) -> dict[str, Any]:
        notes = self.results.notes() + compiler_notes()
        if self.reference and self.reference.weights.has_dropout:
            notes.append("the reference has dropout in training mode; call its module's eval()")
        return {
            "unguarded": [slot.name for slot in self.allocated if slot.form.size],
            "unjudged": self.results.unjudged,
            "notes": notes,
            "settings": as_text(self.scope.base),
        }

    def guarded_copy(self, device: str) -> dict[str, _core.Allocation]:
        """Of the given arguments. No variant is ever called on the user's own."""
        memory = {}
        for slot in self.arguments.slots:
            if slot.form.size:
                own = memory[slot.name] = _core.Allocation(device, slot.form.dtype, slot.count)
                if slot.role != "output" and device == "cpu":
                    slot.store(slot.form, own.address)
        return memory

    def attempt(self, subject: Subject, device: str) -> Outcome | None:
        """None if it raises. It will do so again under the engine, which records that."""
        memory = self.guarded_copy("cpu")
        if device != "cpu":
            on_host, memory = memory, self.guarded_copy(device)
            for slot in self.arguments.slots:
                if slot.form.size:
                    ends = memory[slot.name].address, on_host[slot.name].address
                    _core.upload(device, *ends, slot.count * slot.form.itemsize)
        calls = Calls(subject, self.arguments, memory, device)
        try:
            calls.call()
            return calls.outcome()
        except (Exception, SystemExit):
            return None
        finally:
            calls.close()
            self.scope.enter()

    def probe(self, device: str, has_check: bool) -> None:
        attempt = cache(lambda key: self.attempt(self.subjects[key], device))
        keys = sorted(self.subjects, key=lambda key: bool(self.subjects[key].computes_in))

        def outcomes() -> Iterator[Outcome]:
            return filter(None, map(attempt, keys))

        control, work = None, Work()
        if self.reference is None:
            exact = next(outcomes(), None)
        else:
            on_host = self.guarded_copy("cpu")
            places = {
                slot.name: (on_host[slot.name].address, slot.form.dtype)
                for slot in self.arguments.slots
                if slot.form.size and slot.role != "output"
            }
            exact, control = self.reference.probe(places)
            work = self.count(self.reference, places)
        if exact is not None:
            self.results = self.choose_results(exact, control, outcomes(), has_check)
            if exact.gradients:
                self.choose_gradients(exact, control, list(outcomes()))
        if not any(slot.form.size for slot in self.outputs):
            if self.reference is not None:
                raise InputError("the reference gives no array, so nothing could be checked")
            self.guess_results()
        self.flops = work.flops if work.is_whole else 0
        self.weight_bytes = self.count_weights(work)

    def guess_results(self) -> None:
        """For a process that calls no variant, and for a case in which each will fail."""
        if not self.arguments.written:
            first = next(slot for slot in self.arguments.slots if slot.form.size)
            self.results = Results(output_slot("result", first.form, self.arguments))

    def choose_results(
        self, exact: Outcome, control: Outcome | None, shown: Iterator[Outcome], has_check: bool
    ) -> Results:
        """The shapes are the reference's, and the types those of the first variant that agrees."""
        too_coarse: list[tuple[list[int], Results]] = []
        for outcome in shown:
            with contextlib.suppress(WrongResult):
                results = results_like(exact, outcome, self.arguments, has_check)
                self.limit_types(results, exact, control)
                slots = [slot for _, slot in results.returned]
                bits = [fineness(slot.form.dtype) for slot in slots]
                if all(
                    fineness(it.form.dtype) >= fineness(it.coarsest or it.form.dtype)
                    for it in slots
                ):
                    return results
                too_coarse.append((bits, results))
        if too_coarse:
            return max(too_coarse, key=lambda each: each[0])[1]
        return results_like(exact, None, self.arguments, has_check)

    def limit_types(self, results: Results, exact: Outcome, control: Outcome | None) -> None:
        types: dict[str, list[str]] = {}
        for outcome in filter(None, (exact, control)):
            with contextlib.suppress(WrongResult):
                for slot, memory in results.places(outcome, True):
                    types.setdefault(slot.name, []).append(memory.dtype)
                    slot.coarsest = (
                        coarsest_of(self.arguments.slots, types[slot.name])
                        if self.reference
                        else slot.form.dtype
                    )

    def choose_gradients(
        self, exact: Outcome, control: Outcome | None, shown: list[Outcome]
    ) -> None:
        """Those that the reference leaves in `.grad` are outputs too.

        One that a variant lacks is not, if the reference returns some gradient, or if the variant
        has no weight of that name.
        """
        returned = [name for name, memory in exact.gradients.items() if exact.returns(memory)]
        of_arguments = {f"{slot.name}.grad" for slot in self.arguments.slots}
        held = [
            {f"{name}.grad" for name, _ in subject.weights.trainable} | of_arguments
            for subject in self.subjects.values()
        ]
        for name, memory in exact.gradients.items():
            if name in returned:
                continue
            left = [each.gradients[name] for each in shown if name in each.gradients]
            left = [each for each in left if each.shape == memory.shape]
            if len(left) == len(shown) or (not returned and all(name in names for names in held)):
                form = max(left, key=lambda each: fineness(each.dtype), default=memory)
                self.results.gradients.append(output_slot(name, form, self.arguments))
            else:
                self.results.unjudged_gradients.append(f"{name} (not every variant has it)")
        self.limit_types(self.results, exact, control)

    def count(self, reference: Reference, places: Places) -> Work:
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(self.arguments.slots[0].like, torch.Tensor):
            with contextlib.suppress(Exception), counting(torch) as work:
                reference.call(places)
                return work
        return Work()

    def count_weights(self, work: Work) -> int:
        """All those of a variant that is a module, or else those that the reference reads."""
        modules = [module_of(subject.function.func) for subject in self.subjects.values()]
        if (module := next((it for it in modules if it is not None), None)) is not None:
            weights = Weights(module).stored
        else:
            held = self.reference.weights.stored if self.reference else []
            is_wide = any(slot.form.dtype == "f64" for slot in self.arguments.slots)
            weights = [
                each
                for each in held
                if id(each) in work.read and (is_wide or str(each.dtype) != "torch.float64")
            ]
        return sum(each.nbytes for each in weights)
