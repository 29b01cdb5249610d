"""What a call gave, and which buffer each part of it belongs in."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays.memory import Memory, dense_strides, is_array
from ..arrays.trees import LeftOut, Pair, Path, leaves, mapped, paired, path_text, without
from ..errors import WrongResult
from ..frameworks import memory_of, settled
from ..pytorch.gradients import Source, Trained, pair_sources, with_gradients
from .arguments import Arguments
from .slots import Slot


class Number(Memory):
    """A number of Python's, whose type says nothing of how it was computed."""


class Outcome:
    """One call. `returned` has a Slot in the place of each marked argument that came back."""

    def __init__(self, result: Any, written: Mapping[int, Slot], trained: Trained) -> None:
        self.arrays: list[Any] = []  # These keep the memory alive.
        self.written = written
        self.left: dict[str, Memory] = {}  # What a reference left in the marked arguments.
        self.returned = mapped(lambda _, leaf: self.described(leaf), result)
        self.returned_arrays = len(self.arrays)
        self.gradients: dict[Source, Memory] = {
            source: self.described(settled(tensor.grad.to_dense()))
            for source, tensor in with_gradients(trained)
        }

    def described(self, leaf: Any) -> Any:
        if leaf is None or isinstance(leaf, LeftOut):
            return leaf
        self.arrays.append(leaf if is_array(leaf) else np.asarray(leaf))
        memory = memory_of(self.arrays[-1])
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
        )

    def gradients_like(self, wanted: Mapping[Source, Memory]) -> dict[Source, Memory]:
        shapes = [{key: it.shape for key, it in side.items()} for side in (wanted, self.gradients)]
        return {source: self.gradients[own] for source, own in pair_sources(*shapes).items()}


def gradient_names(sources: Iterable[Source]) -> dict[Source, str]:
    names: dict[Source, str] = {}
    counts = Counter(source.name for source in sources)
    for source in sources:
        name = f"{source.holder}.{source.name}" if counts[source.name] > 1 else source.name
        name = re.sub(r"[^\w.]", "_", name, flags=re.ASCII)[-80:].lstrip(".") or "weight"
        names[source] = f"{name}{f'-{len(names)}' * (f'{name}.grad' in names.values())}.grad"
    return names


def is_like(memory: Any, form: Memory) -> bool:
    return isinstance(memory, Memory) and (memory.shape, memory.is_complex) == (
        form.shape,
        form.is_complex,
    )


def misfit(path: Path, found: Any, expected: Any, outcome: Outcome | None = None) -> WrongResult:
    what = f"a {found.kind} (no array)" if isinstance(found, LeftOut) else found or "no new array"
    paths = [path_text(at) for at, it in leaves(outcome.fresh() if outcome else None) if it]
    has = f"; it has {', '.join(paths[:9])}" if paths and found is None else ""
    place = f" as {path_text(path)}" if path else ""
    return WrongResult(f"it returns {what}{place}, where {expected or 'none'} is expected{has}")


@dataclass
class Results:
    expected: Any = None  # The reference's structure, with a Slot for each array.
    gradients: dict[Source, Slot] = field(default_factory=dict)
    #: What the reference returns in the place of a marked argument, which variants write.
    stand_ins: dict[Path, Slot] = field(default_factory=dict)
    unjudged_gradients: list[str] = field(default_factory=list)

    @property
    def returned(self) -> list[tuple[Path, Slot]]:
        return [(path, leaf) for path, leaf in leaves(self.expected) if isinstance(leaf, Slot)]

    @property
    def unjudged(self) -> list[str]:
        return self.unjudged_gradients + [
            f"{path_text(path)} (a {leaf.kind}, which is no array)"
            for path, leaf in leaves(self.expected)
            if isinstance(leaf, LeftOut)
        ]

    def notes(self) -> list[str]:
        """What the buffers' names stand for, where their numbers do not say."""
        named = [f"{slot.name} is {path_text(path)}" for path, slot in self.returned]
        is_plain = all(path in ((), (place,)) for place, (path, _) in enumerate(self.returned))
        return [] if is_plain or len(named) == 1 else [", ".join(named)]

    def places(self, outcome: Outcome, is_reference: bool = False) -> Iterator[tuple[Slot, Memory]]:
        """Each slot with its array. A reference may leave some to the check."""
        fresh = outcome.fresh(self.stand_ins if is_reference else ())
        for path, pair in leaves(paired(self.expected, fresh)):
            slot, found = pair.expected, pair.found
            if isinstance(slot, Slot) and (found is not None or not is_reference):
                if not is_like(found, slot.form):
                    raise misfit(path, found, slot.form, outcome)
                yield slot, found
            elif slot is None and isinstance(found, Memory):
                raise misfit(path, found, None)
        left = outcome.gradients_like({key: slot.form for key, slot in self.gradients.items()})
        for source, slot in self.gradients.items():
            found = left.get(source)
            if not is_like(found, slot.form):
                what = f"{found} in" if found else "no"
                raise WrongResult(f"it leaves {what} {slot.name}, where {slot.form} is expected")
            assert found is not None
            yield slot, found


def output_slot(name: str, form: Memory, arguments: Arguments, key: Any = None) -> Slot:
    if isinstance(form, Number) and form.is_float:
        is_narrow = any(it.form.is_float and it.form.itemsize < 8 for it in arguments.slots)
        form = form.with_type("f32" if is_narrow else "f64")
    form = Memory(
        0,
        form.shape,
        dense_strides(form.shape),
        form.dtype,
        form.itemsize,
        is_complex=form.is_complex,
    )
    return Slot(name, "output", form, key=key)


def find_stand_ins(exact: Outcome, shown: Outcome | None, arguments: Arguments) -> dict[Path, Slot]:
    """`shown` returns marked arguments in their places, or else it returns no new array."""
    paths = {id(leaf): path for path, leaf in leaves(exact.returned) if isinstance(leaf, Memory)}
    pairs = [pair for _, pair in leaves(paired(exact.returned, shown.returned))] if shown else []
    if not any(isinstance(pair.found, Memory) for pair in pairs):
        is_placed = all(isinstance(it.found, Slot) for it in pairs if id(it.expected) in paths)
        arrays = [leaf for _, leaf in leaves(exact.returned) if isinstance(leaf, Memory)]
        if not (pairs and is_placed) and len(arrays) == len(arguments.written):
            pairs = list(map(Pair, arrays, arguments.written))
    elif sum(isinstance(pair.found, Memory) for pair in pairs) >= len(paths):
        return {}
    return {
        paths[id(pair.expected)]: pair.found
        for pair in pairs
        if isinstance(pair.found, Slot) and is_like(pair.expected, pair.found.form)
    }


def results_like(
    exact: Outcome, shown: Outcome | None, arguments: Arguments, has_check: bool
) -> Results:
    """With the shapes of `exact` and the types of `shown`. Raises WrongResult if they differ."""
    stand_ins = find_stand_ins(exact, shown, arguments)
    fresh = exact.fresh(stand_ins)
    pairs = paired(fresh, shown.fresh() if shown else fresh)
    slots: list[Slot] = []

    def expect(path: Path, pair: Pair) -> Any:
        wanted, found = pair.expected, pair.found
        if isinstance(wanted, LeftOut) or (wanted is None and not isinstance(found, Memory)):
            return wanted or found
        if not (has_check if wanted is None else is_like(found, wanted)):
            raise misfit(path, found, wanted)
        if shown is None and found.is_float and not isinstance(found, Number):
            floats = [slot.form.dtype for slot in arguments.slots if slot.form.is_float]
            found = replace(found).with_type(next(iter(floats), "f32"))
        key = next((key for key in reversed(path) if isinstance(key, str)), None)
        slots.append(output_slot(f"result{len(slots)}", found, arguments, key))
        return slots[-1]

    results = Results(mapped(expect, pairs), stand_ins=stand_ins)
    if len(slots) == 1:
        slots[0].name = "result"
    return results
