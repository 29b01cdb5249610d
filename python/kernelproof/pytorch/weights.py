"""The modules and tensors that a function holds, beside those that it is given."""

import contextlib
import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .gradients import Source, Trained
from .reach import reached


def module_of(function: Any) -> Any:
    """The module that the function is, perhaps compiled or as a bound method; or else None."""
    torch = sys.modules.get("torch")
    owner = getattr(inspect.unwrap(function), "__self__", inspect.unwrap(function))
    if torch is None or not isinstance(owner, torch.nn.Module):
        return None
    return getattr(owner, "_orig_mod", owner)


def promoting(torch: Any) -> Any:
    """A mode in which each cast to float32 or to 16 bits is one to float64."""
    narrow = (torch.float32, torch.float16, torch.bfloat16)
    casts = (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16)

    def wide(value: Any) -> Any:
        return torch.float64 if isinstance(value, torch.dtype) and value in narrow else value

    class Promoting(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, op: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if op is not torch.Tensor.view:
                args, kwargs = (
                    map(wide, args),
                    {key: wide(it) for key, it in (kwargs or {}).items()},
                )
            return (torch.Tensor.double if op in casts else op)(*args, **(kwargs or {}))

    return Promoting()


class Weights:
    def __init__(self, *roots: Any) -> None:
        self.torch: Any = sys.modules.get("torch")
        self.roots = roots
        self.find()

    def find(self) -> None:
        self.modules: dict[int, Any] = {}
        self.tensors: dict[int, tuple[Source, Any]] = {}
        self.of_modules: set[int] = set()
        self.is_compiled = False
        for holder, value in reached(self.roots) if self.torch else ():
            self.is_compiled |= type(value) is FunctionType and hasattr(
                value, "_torchdynamo_orig_callable"
            )
            if not issubclass(type(value), self.torch.nn.Module):
                self.take(value, "", holder)
                continue
            for prefix, module in value.named_modules():
                self.modules[id(module)] = module
                for name, each in [
                    *module.named_parameters(recurse=False),
                    *module.named_buffers(recurse=False),
                    *vars(module).items(),
                ]:
                    path = f"{prefix}.{name}".replace("_orig_mod.", "").lstrip(".")
                    if self.take(each, holder, path):
                        self.of_modules.add(id(each))

    def take(self, value: Any, holder: str, name: str) -> bool:
        torch = self.torch
        is_plain = type(value) in (torch.Tensor, torch.nn.Parameter)
        if is_plain and value.layout == torch.strided and not (value.is_meta or value.is_nested):
            self.tensors.setdefault(id(value), (Source(id(value), holder, name), value))
            return True
        return False

    @property
    def trainable(self) -> Trained:
        found = [it for it in self.tensors.values() if it[1].requires_grad and it[1].is_leaf]
        return sorted(found, key=lambda it: it[0].holder)

    @property
    def stored(self) -> list[Any]:
        """Those that belong to a module."""
        return [each for key, (_, each) in self.tensors.items() if key in self.of_modules]

    @property
    def narrow(self) -> list[Any]:
        """Those that a reference may need in float64. The 8-bit types have no arithmetic."""
        return [
            each
            for _, each in self.tensors.values()
            if (each.is_floating_point() and each.element_size() in (2, 4))
            or each.dtype == self.torch.complex64
        ]

    @property
    def has_dropout(self) -> bool:
        return any(
            "Dropout" in type(each).__name__ and each.training and getattr(each, "p", 0)
            for each in self.modules.values()
        )

    def sha256(self, read: set[int]) -> str:
        """Of those with these ids, without buffers, which calls may change; or else empty."""
        buffers = {id(it) for module in self.modules.values() for it in module.buffers(False)}
        tensors = [
            it for key, (_, it) in self.tensors.items() if key in read and key not in buffers
        ]
        digest = hashlib.sha256()
        for each in tensors:
            plain = each.detach().resolve_conj().cpu().flatten().clone()
            digest.update(plain.view(self.torch.uint8).numpy())
        return digest.hexdigest() if tensors else ""

    @contextlib.contextmanager
    def protected(self, also: "Weights") -> Iterator[None]:
        """Sets the gradients aside. They come back, with the values of the modules' tensors and of
        all those in `also`."""
        gradients = [(each, each.grad) for _, each in self.trainable]
        kept = {id(it): it for it in [*self.stored, *(it for _, it in also.tensors.values())]}
        values = [(each, each.detach().to("cpu", copy=True)) for each in kept.values()]
        places = [
            (module._buffers, dict(module._buffers.items())) for module in self.modules.values()
        ]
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
                if each.shape == value.shape and not self.torch.equal(each.cpu(), value):
                    with self.torch.inference_mode(each.is_inference()):
                        each.data.copy_(value)

    @contextlib.contextmanager
    def widened(self, with_casts: bool) -> Iterator[None]:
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
            for module in self.modules.values():  # What one builds and keeps would stay wide.
                for held in (vars(module), module._buffers):
                    if isinstance(held, dict):
                        stack.callback(put_back, held, dict(held))
            for each in self.narrow:
                with torch.inference_mode(each.is_inference()):
                    stack.callback(point, each, each.data)
                    point(each, each.data.to(torch.promote_types(each.dtype, torch.float64)))
            if with_casts:
                stack.enter_context(promoting(torch))
                stack.callback(torch.set_default_dtype, torch.get_default_dtype())
                torch.set_default_dtype(torch.float64)
            yield
