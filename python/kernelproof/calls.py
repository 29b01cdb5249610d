"""One variant on one case: the calls that the engine makes. See bench/protocol/guest.hpp."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .errors import WrongResult
from .frameworks import framework_of
from .layout import Slot, arrays_in, fresh_results, leaves
from .precision import require_form


class Calls:
    def __init__(
        self,
        function: Callable[..., Any],
        arguments: list[Any],
        results: list[Slot],
        addresses: Mapping[str, int],
        device: str,
        stream: int,
        computes_in: str,
    ) -> None:
        self.results, self.computes_in = results, computes_in
        self.function, self.arguments, self.device, self.stream = (
            function,
            arguments,
            device,
            stream,
        )
        slots = [slot for slot in arguments if isinstance(slot, Slot)]
        self.memory = {slot.name: slot.at(addresses[slot.name], device) for slot in slots + results}
        self.targets = [self.memory[slot.name] for slot in results]
        self.written = {addresses[slot.name] for slot in slots if slot.role != "input"}
        self.spans = [memory.span() for memory in self.memory.values()]
        self.framework = framework_of(slots[0].like)
        self.is_immutable = any(framework_of(slot.like).immutable for slot in slots)
        self.last: Any = None
        self.waits: list[Callable[[Any], None]] = []
        self.bound = self.bind()
        if stream:
            self.framework.use_stream(stream, device)
        try:
            self.call()  # It compiles, and shows whose arrays it returns.
            owners = {framework_of(array) for array in arrays_in(self.last)}
        except BaseException:
            self.close()
            raise
        self.waits = [owner.wait for owner in owners if owner.needs_wait]
        for wait in self.waits:
            wait(self.last)

    def bind(self) -> Callable[[], Any]:
        arguments = [
            framework_of(each.like).wrap(self.memory[each.name], each.like)
            if isinstance(each, Slot)
            else each
            for each in self.arguments
        ]
        return partial(self.function, *arguments)

    def call(self) -> None:
        self.last = None  # As under timeit, the last result's memory is free for this one.
        self.last = self.bound()
        for wait in self.waits:
            wait(self.last)

    def collect(self) -> None:
        arrays = arrays_in(self.last)
        found = fresh_results(arrays, self.written)
        if len(found) != len(self.targets):
            raise WrongResult(
                f"it returns {len(found)} new arrays, where {len(self.targets)} are expected"
            )
        for memory, target, slot in zip(found, self.targets, self.results, strict=True):
            require_form(memory, slot, self.computes_in)
            if memory.device not in (self.device, "cpu"):
                raise WrongResult(
                    f"it returns an array on {memory.device}, but it runs on {self.device}"
                )
            (memory.copy_to if memory.dtype == target.dtype else memory.convert_to)(target)

    def is_ours(self, address: int) -> bool:
        return any(address in span for span in self.spans)

    def discard(self) -> None:
        # This runs just before a timed call, so it is kept short.
        for array in leaves(self.last):
            try:
                framework_of(array).poison(array, self.is_ours)
            except Exception:
                continue  # It is a number, or `collect` says what is wrong with it.
        self.last = None

    def renew(self, are_new: bool) -> None:
        if self.is_immutable:
            bound = self.bind()
            self.bound = bound if are_new else self.bound

    def capture(self, before_end: Callable[[], None]) -> Callable[[], None]:
        self.discard()
        kept = []

        def work() -> None:
            kept.append(self.bound())
            before_end()

        launch = self.framework.capture(work, self.stream)

        def replay() -> None:
            launch()
            self.last = kept[0]

        return replay

    def close(self) -> None:
        self.last = None
        if self.stream:
            self.framework.use_stream(None, self.device)
