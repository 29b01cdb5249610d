"""Which buffer each part of a result belongs in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..arrays.memory import Memory, dense_strides
from ..arrays.trees import LeftOut, Pair, Path, leaves, mapped, paired, path_text
from ..errors import WrongResult
from ..pytorch.gradients import Source
from .arguments import Arguments
from .outcome import Number, Outcome
from .slots import Slot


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
            if (found := left.get(source)) is None:
                raise WrongResult(
                    f"it leaves no {slot.name}, which the reference computes; if that is not part "
                    "of the work, turn off that tensor's requires_grad"
                )
            if not is_like(found, slot.form):
                raise WrongResult(
                    f"it leaves {found} in {slot.name}, where {slot.form} is expected"
                )
            yield slot, found


def output_slot(name: str, form: Memory, key: Any = None) -> Slot:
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
    exact: Outcome, shown: Outcome | None, arguments: Arguments, has_check: bool, number_type: str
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
        if found.is_float and isinstance(found, Number):
            found = found.with_type(number_type)
        elif found.is_float and shown is None:
            floats = [slot.form.dtype for slot in arguments.slots if slot.form.is_float]
            found = found.with_type(next(iter(floats), "f32"))
        key = next((key for key in reversed(path) if isinstance(key, str)), None)
        slots.append(output_slot(f"result{len(slots)}", found, key))
        return slots[-1]

    results = Results(mapped(expect, pairs), stand_ins=stand_ins)
    if len(slots) == 1:
        slots[0].name = "result"
    return results
