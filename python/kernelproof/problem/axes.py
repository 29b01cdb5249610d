"""The values of axes, between Python and the engine, which knows integers, floats and names."""

import itertools
import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..errors import InputError

Point = Mapping[str, int | float | str]


def label(value: Any) -> str:
    """`torch.float16` and `np.float16` are "float16", and `(3, 4)` is "3x4"."""
    if isinstance(value, tuple):
        return "x".join(map(label, value))
    if isinstance(value, str | numbers.Number):
        return str(value)
    return str(getattr(value, "__name__", value)).rpartition(".")[2]


class Axes:
    def __init__(self, given: Mapping[str, Iterable[Any]] | None) -> None:
        self.lists: list[tuple[str, list[Any]]] = []
        self.labelled: dict[tuple[str, Any], Any] = {}
        for name, each in (given or {}).items():
            if isinstance(each, str) or not isinstance(each, Iterable):
                raise InputError(f"the axis {name} needs a list of values")
            values = list(each)
            are_numbers = all(
                isinstance(value, numbers.Real) and not isinstance(value, bool) for value in values
            )
            are_whole = all(isinstance(value, numbers.Integral) for value in values)
            known = [
                (int if are_whole else float)(value) if are_numbers else label(value)
                for value in values
            ]
            self.lists.append((name, known))
            self.labelled |= {(name, key): value for key, value in zip(known, values, strict=True)}

    def points(self) -> Iterator[Point]:
        for values in itertools.product(*(values for _, values in self.lists)):
            yield {name: value for (name, _), value in zip(self.lists, values, strict=True)}

    def keywords(self, point: Point) -> dict[str, Any]:
        return {name: self.labelled.get((name, value), value) for name, value in point.items()}
