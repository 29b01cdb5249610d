"""The modules and tensors that a function holds, beside those that it is given."""

import contextlib
import inspect
import sys
from collections.abc import Iterator
from functools import partial
from types import CodeType
from typing import Any

from ..arrays.trees import items_of

DEEPEST = 6
LIBRARIES = ("torch", "numpy", "jax", "triton", "kernelproof", "_pytest", "logging")


def names_in(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in names_in(each))]


def referred_to(value: Any) -> list[tuple[Any, Any]]:
    """What a function, a container or an object refers to, by name. Libraries are not entered."""
    if isinstance(value, dict | list | tuple):
        return items_of(value if isinstance(value, dict) else list(value))
    if isinstance(value, partial):
        return [*enumerate((value.func, *value.args)), *value.keywords.items()]
    if inspect.ismethod(value):
        return [("self", value.__self__), ("", value.__func__)]
    if inspect.isfunction(value):
        if value.__globals__.get("__name__", "").partition(".")[0] in LIBRARIES:
            return [("", getattr(value, "__wrapped__", None))]
        found: list[tuple[Any, Any]] = []
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # It is not assigned yet.
                found.append((name, cell.cell_contents))
        found += [(name, value.__globals__.get(name)) for name in names_in(value.__code__)]
        return [*found, *enumerate(value.__defaults__ or ()), ("", value.__kwdefaults__)]
    is_foreign = str(type(value).__module__).partition(".")[0] in LIBRARIES
    if is_foreign or inspect.isclass(value) or inspect.ismodule(value):
        return []
    return list(getattr(value, "__dict__", {}).items())


def module_of(function: Any) -> Any:
    """The module that the function is, perhaps compiled or as a bound method; or else None."""
    torch = sys.modules.get("torch")
    owner = getattr(inspect.unwrap(function), "__self__", inspect.unwrap(function))
    if torch is None or not isinstance(owner, torch.nn.Module):
        return None
    return getattr(owner, "_orig_mod", owner)


class Weights:
    def __init__(self, *roots: Any) -> None:
        self.torch: Any = sys.modules.get("torch")
        self.modules: list[Any] = []
        self.named: dict[int, tuple[str, Any]] = {}  # Each tensor by its id.
        seen: dict[int, Any] = {}
        level = [("", root) for root in roots] if self.torch else []
        for _ in range(DEEPEST):
            level, last = [], level
            for name, value in last:
                if id(value) not in seen:
                    seen[id(value)] = value
                    level += self.take(str(name), value)

    def take(self, name: str, value: Any) -> list[tuple[Any, Any]]:
        torch = self.torch
        if isinstance(value, torch.nn.Module):
            for prefix, module in value.named_modules():
                self.modules.append(module)
                own = [
                    *module.named_parameters(recurse=False),
                    *module.named_buffers(recurse=False),
                ]
                for key, each in [*own, *vars(module).items()]:
                    if isinstance(each, torch.Tensor):
                        self.take(f"{prefix}.{key}".replace("_orig_mod.", "").lstrip("."), each)
        elif type(value) in (torch.Tensor, torch.nn.Parameter):
            if value.layout == torch.strided and not value.is_meta:
                self.named.setdefault(id(value), (name, value))
        elif not isinstance(value, torch.Tensor):
            return referred_to(value)
        return []

    @property
    def trainable(self) -> list[tuple[str, Any]]:
        return [(name, it) for name, it in self.named.values() if it.requires_grad and it.is_leaf]

    @property
    def buffers(self) -> list[Any]:
        own = {id(it): it for module in self.modules for it in module.buffers(recurse=False)}
        return [each for key, each in own.items() if key in self.named]

    @property
    def stored(self) -> list[Any]:
        """The parameters and the buffers."""
        parameters = [it for _, it in self.named.values() if type(it) is self.torch.nn.Parameter]
        return parameters + self.buffers

    @property
    def narrow(self) -> list[Any]:
        """Those that a reference may need in float64. The 8-bit types have no arithmetic."""
        return [
            each
            for _, each in self.named.values()
            if (each.is_floating_point() and each.element_size() in (2, 4))
            or each.dtype == self.torch.complex64
        ]

    @property
    def has_dropout(self) -> bool:
        return any(
            "Dropout" in type(each).__name__ and each.training and getattr(each, "p", 0)
            for each in self.modules
        )

    @contextlib.contextmanager
    def protected(self) -> Iterator[None]:
        """Sets the gradients aside, and puts them and the buffers' values back."""
        gradients = [(each, each.grad) for _, each in self.trainable]
        values = [(each, each.detach().clone()) for each in self.buffers]
        places = [(module._buffers, dict(module._buffers.items())) for module in self.modules]
        for each, _ in gradients:
            each.grad = None
        try:
            yield
        finally:
            for each, gradient in gradients:
                each.grad = gradient
            for buffers, before in places:
                for name, each in before.items():
                    buffers[name] = each
            for each, value in values:
                if each.shape == value.shape and not self.torch.equal(each, value):
                    with self.torch.inference_mode(each.is_inference()):
                        each.data.copy_(value)

    @contextlib.contextmanager
    def widened(self) -> Iterator[None]:
        """Points each tensor at a float64 copy for a while. Its own memory is not touched."""
        torch = self.torch

        def point(tensor: Any, data: Any) -> None:
            if tensor.is_leaf:
                tensor.grad = None
            tensor.data = data

        def put_back(held: Any, before: dict[str, Any]) -> None:
            held.clear()
            held.update(before)

        with contextlib.ExitStack() as stack:
            for module in self.modules:  # What a module builds and keeps would stay in float64.
                for held in (vars(module), module._buffers):
                    if isinstance(held, dict):
                        stack.callback(put_back, held, dict(held))
            for each in self.narrow:
                with torch.inference_mode(each.is_inference()):
                    stack.callback(point, each, each.data)
                    point(each, each.data.to(torch.promote_types(each.dtype, torch.float64)))
            if self.modules:
                stack.callback(torch.set_default_dtype, torch.get_default_dtype())
                torch.set_default_dtype(torch.float64)
            yield
