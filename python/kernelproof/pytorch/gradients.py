"""The gradients that `backward` leaves, and which of a variant's is which of the reference's."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple


class Source(NamedTuple):
    """A tensor that may get a gradient."""

    identity: int | str  # A weight's id, or an argument's name.
    holder: str  # The variable that holds its module.
    name: str


Trained = list[tuple[Source, Any]]


def among_arguments(arrays: Mapping[str, Any]) -> Trained:
    """A function may ask for an argument's gradient itself, so each tensor counts."""
    return [
        (Source(name, "", name), array)
        for name, array in arrays.items()
        if hasattr(type(array), "requires_grad_")
    ]


def with_gradients(trained: Trained) -> Trained:
    return [(source, it) for source, it in trained if it.is_leaf and it.grad is not None]


def gradient_names(sources: Collection[Source]) -> dict[Source, str]:
    names: dict[Source, str] = {}
    counts = Counter(source.name for source in sources)
    for source in sources:
        name = f"{source.holder}.{source.name}" if counts[source.name] > 1 else source.name
        name = re.sub(r"[^\w.]", "_", name, flags=re.ASCII)[-80:].lstrip(".") or "weight"
        is_taken = f"{name}.grad" in names.values()
        names[source] = f"{name}-{len(names)}.grad" if is_taken else f"{name}.grad"
    return names


def pair_sources(wanted: Mapping[Source, Any], found: Mapping[Source, Any]) -> dict[Source, Source]:
    """Both give each source's shape. A weight of another module is known by name, or by order."""
    likenesses: Iterable[Callable[[Source], Any]] = (
        lambda it: (it.holder, it.name),
        lambda it: it.name,
        lambda it: None,
    )
    by_identity = {source.identity: source for source in found}
    pairs = {it: by_identity.pop(it.identity) for it in wanted if it.identity in by_identity}
    left = [source for source in by_identity.values() if isinstance(source.identity, int)]
    for likeness in likenesses:
        for source in [it for it in wanted if it not in pairs and isinstance(it.identity, int)]:
            for other in left:
                if (likeness(other), found[other]) == (likeness(source), wanted[source]):
                    pairs[source] = other
                    left.remove(other)
                    break
    return pairs
