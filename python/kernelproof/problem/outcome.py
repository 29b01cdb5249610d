"""What one call gave, as memory."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..arrays.memory import Memory, is_array
from ..arrays.trees import LeftOut, Path, mapped, without
from ..frameworks import memory_of, settled
from ..pytorch.gradients import Source, Trained, pair_sources, with_gradients
from .slots import Slot


class Number(Memory):
    """A number of Python's, whose type says nothing of how it was computed."""


class Outcome:
    """One call. `returned` has a Slot in the place of each marked argument that came back."""

    def __init__(self, result: Any, written: Mapping[int, Slot], trained: Trained) -> None:
        self.arrays: list[Any] = []  # These keep the memory alive.
        self.temporary: set[int] = set()  # The addresses of those that nothing else holds.
        self.written = written
        self.left: dict[str, Memory] = {}  # What a reference left in the marked arguments.
        self.returned = mapped(lambda _, leaf: self.described(leaf), result)
        self.returned_arrays = len(self.arrays)
        self.gradients: dict[Source, Memory] = {}
        for source, tensor in with_gradients(trained):
            dense = settled(tensor.grad.to_dense())
            self.gradients[source] = self.described(dense)
            if dense is not tensor.grad:
                self.temporary.add(memory_of(dense).address)

    def described(self, leaf: Any) -> Any:
        if leaf is None or isinstance(leaf, LeftOut):
            return leaf
        self.arrays.append(leaf if is_array(leaf) else np.asarray(leaf))
        memory = memory_of(self.arrays[-1])
        if self.arrays[-1] is not leaf or not (isinstance(leaf, Memory) or memory.owner is None):
            self.temporary.add(memory.address)
        if not is_array(leaf) and not isinstance(leaf, np.generic):
            return Number(**vars(memory))
        slot = self.written.get(memory.address)
        return slot if slot and slot.form.size == memory.size else memory

    def fresh(self, dropped: Iterable[Path] = ()) -> Any:
        return without(lambda at, leaf: isinstance(leaf, Slot) or at in dropped, self.returned)

    def returns(self, gradient: Memory) -> bool:
        """Itself or a copy. A forward result may have the same values, and is neither."""
        return any(
            np.array_equal(memory_of(array).view(), gradient.view())
            for array in self.arrays[: self.returned_arrays]
            if not getattr(array, "requires_grad", False)
            and memory_of(array).shape == gradient.shape
        )

    def gradients_like(self, wanted: Mapping[Source, Memory]) -> dict[Source, Memory]:
        shapes = [{key: it.shape for key, it in side.items()} for side in (wanted, self.gradients)]
        return {source: self.gradients[own] for source, own in pair_sources(*shapes).items()}
