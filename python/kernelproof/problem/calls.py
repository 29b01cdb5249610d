"""One variant on one case: the calls that the engine makes. See bench/protocol/guest.hpp."""

import gc
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from time import perf_counter_ns
from typing import Any

from .. import _core
from ..arrays.memory import is_array
from ..arrays.trees import leaves, parts_of
from ..errors import WrongResult
from ..frameworks import Framework, framework_of, is_plain, settled
from ..pytorch.gradients import among_arguments, with_gradients
from ..pytorch.weights import Weights
from .arguments import Arguments
from .outcome import Outcome
from .precision import require_form
from .results import Results
from .settings import Scope, as_text, read

#: A framework, and a list that holds one block of its memory.
Block = tuple[Framework, list[Any]]
STREAM_USERS: Counter[Framework] = Counter()


@dataclass
class Subject:
    """A variant, or one of its configurations, on one case."""

    name: str
    function: partial[Any]
    computes_in: str
    scope: Scope
    weights: Weights


@dataclass
class Replayed:
    """A graph's results, which lie in the same place each time."""

    outcome: Outcome
    blocks: list[Block]
    free: list[Block]


class Calls:
    def __init__(
        self,
        subject: Subject,
        arguments: Arguments,
        memory: Mapping[str, _core.Allocation],
        device: str,
        stream: int = 0,
        results: Results | None = None,
        case_facts: Mapping[str, Any] | None = None,
    ) -> None:
        self.subject, self.arguments, self.device, self.stream = subject, arguments, device, stream
        self.scope, self.results, self.case_facts = subject.scope, results, case_facts or {}
        self.allocations = memory
        self.written = {self.memory_of(slot).address: slot for slot in arguments.written}
        self.framework = framework_of(arguments.slots[0].like)
        self.is_immutable = any(framework_of(slot.like).immutable for slot in arguments.slots)
        self.last: Any = None
        self.has_held_results = False
        self.scope.enter()
        self.bound, arrays = self.bind()
        self.own_ids = set(map(id, arrays.values()))
        subject.weights.find()  # A lazy module may have made its own by now.
        self.trained = among_arguments(arrays) + subject.weights.trainable
        self.is_first = True
        self.plain_type: type | None = None
        self.plain_parts: list[type] = []
        STREAM_USERS[self.framework] += bool(stream)
        self.enter()

    def memory_of(self, slot: Any) -> Any:
        owner = self.allocations.get(slot.name) or next(iter(self.allocations.values()))
        return slot.at(owner.address, self.device, owner=owner)

    def bind(self) -> tuple[Callable[[], Any], dict[str, Any]]:
        arrays = {
            slot.name: framework_of(slot.like).wrap(self.memory_of(slot), slot.like)
            for slot in self.arguments.slots
        }
        args, kwargs = self.arguments.filled(lambda slot: arrays[slot.name])
        return partial(self.subject.function, *args, **kwargs), arrays

    def enter(self) -> None:
        self.scope.enter()
        if self.stream:
            self.framework.use_stream(self.stream, self.device)

    def let_go(self) -> None:
        self.last = None
        for _, tensor in self.trained:
            tensor.grad = None  # Or `backward` would add to it.

    def call(self) -> None:
        if Scope.active is not self.scope:  # Never in a timed call, which follows `discard`.
            self.enter()
        self.last = None  # As under timeit, the last result's memory is free for this one.
        for _, tensor in self.trained:
            tensor.grad = None
        last = self.last = self.bound()
        kind = type(last)
        if kind is not self.plain_type or (
            self.plain_parts and [*map(type, last)] != self.plain_parts
        ):
            self.settle()

    def settle(self) -> None:
        """Later results of the same plain types are spared this, which takes microseconds."""
        given, self.last = self.last, settled(self.last)
        if not self.is_first:
            return
        self.is_first = False
        self.trained = with_gradients(self.trained)
        is_tuple = isinstance(given, tuple) and type(given).__iter__ is tuple.__iter__
        parts = list(given) if is_tuple else [given]
        if parts and all(each is None or is_plain(each) for each in parts):
            self.plain_type = type(given)
            self.plain_parts = list(map(type, parts)) * is_tuple

    def call_on_default_stream(self) -> None:
        self.framework.use_stream(0, self.device)
        try:
            self.call()
        finally:
            self.enter()

    def measure_peak_bytes(self) -> int | None:
        self.discard()
        peak = self.framework.peak_bytes(self.call)
        if peak is None:
            self.call()  # Its result is looked at next.
        is_counted = all(it is self.framework and it.allocated(box[0]) for it, box in self.blocks())
        return peak if is_counted else None

    def outcome(self) -> Outcome:
        if isinstance(self.last, Replayed):
            return self.last.outcome
        last = parts_of(self.last) if isinstance(self.last, tuple) else self.last
        return Outcome(last, self.written, self.trained)

    def collect(self, may_leave: bool) -> dict[str, int]:
        assert self.results is not None
        outcome, left = self.outcome(), {}
        for slot, memory in self.results.places(outcome):
            require_form(memory, slot, self.subject.computes_in)
            if memory.device not in (self.device, "cpu"):
                raise WrongResult(
                    f"it returns an array on {memory.device}, but it runs on {self.device}"
                )
            if not memory.size:
                continue
            target = self.memory_of(slot)
            if may_leave and memory.is_as_in(target) and memory.address not in outcome.temporary:
                left[slot.name] = memory.address
            else:
                memory.copy_to(target)
        return left

    def blocks(self) -> list[Block]:
        """Of the last call's results, each once."""
        last = self.last
        arrays = (
            [leaf for _, leaf in leaves(last)] if isinstance(last, (dict, list, tuple)) else [last]
        )
        found: dict[int, Block] = {}
        for array in arrays + [tensor.grad for _, tensor in self.trained if tensor.is_leaf]:
            if is_array(array) and id(array) not in self.own_ids:
                framework = framework_of(array)
                block = framework.block_of(array)
                found[id(block)] = framework, [block]
        return list(found.values())

    def free_among(self, blocks: list[Block]) -> list[Block]:
        self.let_go()
        free = [(framework, box) for framework, box in blocks if framework.is_free(box)]
        self.has_held_results |= len(free) < len(blocks)
        return free

    def discard(self) -> None:
        """An allocator could hand the last result to a call that does nothing, were it not spoilt.

        This runs just before a timed call, so it is kept short.
        """
        if Scope.active is not self.scope:
            self.enter()
        is_graph = isinstance(self.last, Replayed)
        for framework, box in self.last.free if is_graph else self.free_among(self.blocks()):
            framework.poison(box[0])
        self.last = None

    def renew(self, are_new: bool) -> None:
        self.framework.forget_inputs()
        if self.is_immutable:
            bound = self.bind()[0]
            self.bound = bound if are_new else self.bound

    def capture(self, before_end: Callable[[], None]) -> tuple[Callable[[], None], float, float]:
        """Gives the replay, and the microseconds of capturing and of instantiating."""
        self.discard()
        marks: list[int] = []

        def work() -> None:
            marks.append(perf_counter_ns())
            self.last = settled(self.bound(), waits=False)
            marks.append(perf_counter_ns())
            before_end()
            marks.append(perf_counter_ns())

        if self.stream:
            gc.collect()  # Garbage may hold memory on the GPU, which a capture must not free.
        launch = self.framework.capture(work, self.stream)
        began, captured, looked, made = *marks[-3:], perf_counter_ns()
        outcome, blocks = self.outcome(), self.blocks()
        outcome.arrays.clear()  # The blocks keep the memory.
        replayed = Replayed(outcome, blocks, self.free_among(blocks))

        def replay() -> None:
            if Scope.active is not self.scope:
                self.enter()
            launch()
            self.last = replayed

        return replay, (captured - began) / 1e3, (made - looked) / 1e3

    def facts(self) -> dict[str, Any]:
        if Scope.active is self.scope:
            self.scope.note_changes(read())
        changes = as_text(self.scope.changes or {})
        notes = [
            f"{self.subject.name} sets {name} to {value}, which held for its own calls only"
            for name, value in changes.items()
        ]
        return {
            **self.case_facts,
            "notes": self.case_facts["notes"] + notes,
            "changed_settings": changes,
            "has_held_results": self.has_held_results,
        }

    def close(self) -> None:
        self.let_go()
        STREAM_USERS[self.framework] -= bool(self.stream)
        if self.stream and not STREAM_USERS[self.framework]:
            self.framework.use_stream(None, self.device)
