"""Nested tuples, lists, mappings, dataclasses and JAX's pytrees, as arguments and as results."""

import copy
import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from itertools import zip_longest
from types import SimpleNamespace
from typing import Any

Path = tuple[Any, ...]


class Leaf:
    """The base of our own dataclasses, which are no containers."""


class Fields(dict[Any, Any]):
    """A named tuple's parts, which have both names and places."""


@dataclass(frozen=True)
class LeftOut(Leaf):
    """A part of a result that is no array."""

    kind: str


@dataclass(frozen=True)
class Pair(Leaf):
    expected: Any
    found: Any


def parts_of(value: Any) -> dict[Any, Any] | list[Any] | None:
    """A container as a plain dict or list; None for anything else."""
    if isinstance(value, tuple | list):
        names = getattr(value, "__match_args__", ())
        is_named = names and len(names) == len(value)
        return Fields(zip(names, value, strict=True)) if is_named else list(value)
    if isinstance(value, Mapping):
        return Fields(value) if isinstance(value, Fields) else dict(value.items())
    if isinstance(value, Leaf) or hasattr(type(value), "__dlpack__"):
        return None
    if dataclasses.is_dataclass(value) and not callable(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, SimpleNamespace):
        return dict(vars(value))
    jax = sys.modules.get("jax") if value is not None else None
    return jax.tree.leaves(value) if jax and not jax.tree_util.all_leaves([value]) else None


def items_of(parts: dict[Any, Any] | list[Any]) -> list[tuple[Any, Any]]:
    return list(parts.items() if isinstance(parts, dict) else enumerate(parts))


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    parts = parts_of(value)
    if parts is None:
        yield path, value
    else:
        for key, part in items_of(parts):
            yield from leaves(part, (*path, key))


def mapped(change: Callable[[Path, Any], Any], value: Any, path: Path = ()) -> Any:
    """With each leaf changed, in containers of the same types. Unchanged ones are not copied."""
    parts = parts_of(value)
    if parts is None:
        return change(path, value)
    new = {key: mapped(change, part, (*path, key)) for key, part in items_of(parts)}
    if all(new[key] is part for key, part in items_of(parts)):
        return value
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(new.values())
    if isinstance(parts, list):
        return sys.modules["jax"].tree.structure(value).unflatten(new.values())
    if isinstance(value, Mapping) and not isinstance(value, MutableMapping):
        return new
    rebuilt = copy.copy(value)
    for key, part in new.items():
        if isinstance(rebuilt, MutableMapping):
            rebuilt[key] = part
        else:
            object.__setattr__(rebuilt, key, part)
    return rebuilt


def without(drops: Callable[[Path, Any], bool], tree: Any, path: Path = ()) -> Any:
    """Later parts move up to the places of the leaves that are dropped."""
    if not isinstance(tree, dict | list):
        return None if drops(path, tree) else tree
    kept = {
        key: without(drops, part, (*path, key))
        for key, part in items_of(tree)
        if not drops((*path, key), part)
    }
    return type(tree)(kept if isinstance(tree, dict) else kept.values())


def beside(leaf: Any, tree: dict[Any, Any] | list[Any]) -> Any:
    """A lone array stands for the only part that has arrays, or else for the first."""
    keys = [key for key, _ in items_of(tree)]
    filled = [
        key
        for key, part in items_of(tree)
        if any(each is not None and not isinstance(each, LeftOut) for _, each in leaves(part))
    ]
    own = filled[0] if len(filled) == 1 else next(iter(keys), None)
    parts = {key: leaf if key == own else None for key in keys or [None]}
    return type(tree)(parts if isinstance(tree, dict) else parts.values())


def paired(expected: Any, found: Any) -> Any:
    """Two results as one tree of Pairs: by key if both have keys, or else by place.

    What one side lacks is None there.
    """
    are_trees = [isinstance(side, dict | list) for side in (expected, found)]
    if not any(are_trees) or isinstance(expected, LeftOut):
        return Pair(expected, found)
    if not all(are_trees):
        if isinstance(found, LeftOut):
            return mapped(lambda _, leaf: Pair(leaf, found), expected)
        if are_trees[0]:
            return paired(expected, beside(found, expected))
        return paired(beside(expected, found), found)
    if isinstance(expected, dict) and isinstance(found, dict):
        has_places = isinstance(expected, Fields) or isinstance(found, Fields)
        if expected.keys() == found.keys() or not has_places:
            keys = expected | found
            return type(expected)({key: paired(expected.get(key), found.get(key)) for key in keys})
    sides = [[part for _, part in items_of(side)] for side in (expected, found)]
    pairs = [paired(*both) for both in zip_longest(*sides)]
    for side in (expected, found):
        if isinstance(side, dict) and len(side) == len(pairs):
            return type(side)(zip(side, pairs, strict=True))
    return pairs


def path_text(path: Path) -> str:
    """Such as "result.hidden_states[2]"."""
    return "result" + "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in path)
