"""The tensors in a file of torch.save, for the engine. Only PyTorch's safe loader opens one."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError

WAY_OUT = "save its tensors with safetensors.torch.save_file or numpy.save"


class Saved(NamedTuple):
    """What is no tensor has no `dtype`. The elements lie in C order while `owner` lives."""

    name: str
    dtype: str
    shape: tuple[int, ...] = ()
    address: int = 0
    obstacle: str = ""
    owner: Any = None


def load(path: str) -> Any:
    try:
        import torch
    except ImportError:
        raise InputError(f"only PyTorch reads it; install that, or {WAY_OUT}") from None
    if torch.__version__ < "2.6":  # Its own class of version, which compares by numbers.
        raise InputError(f"the loader of PyTorch before 2.6 is not safe; upgrade it, or {WAY_OUT}")
    try:
        return torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except Exception as error:
        text = str(error)
        foreign = re.search(r"GLOBAL (\S+)", text)
        cause = (
            f"it holds a {foreign[1]}"
            if foreign
            else "it is a TorchScript program"
            if "TorchScript" in text
            else text.rpartition("WeightsUnpickler error:")[2].strip().partition("\n")[0]
        )
        raise InputError(
            f"PyTorch's safe loader refuses it ({cause or type(error).__name__}); {WAY_OUT}"
        ) from None


def is_number(value: Any) -> bool:
    return isinstance(value, float | complex) or (isinstance(value, int) and abs(value) < 2**63)


def saved_tensor(name: str, tensor: Any) -> Saved:
    import torch

    if tensor.is_meta or tensor.is_nested:
        kind = "has no values" if tensor.is_meta else "is a nested tensor"
        return Saved(name, "", obstacle=f"it {kind}; save a plain tensor")
    tensor = tensor.detach()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    tensor = tensor.to_dense().resolve_conj().resolve_neg()
    dtype = str(tensor.dtype).removeprefix("torch.")
    if tensor.element_size() == 1:  # Not every type of one byte can be copied as itself.
        tensor = tensor.view(torch.uint8)
    tensor = tensor.contiguous()
    return Saved(name, dtype, tuple(tensor.shape), tensor.data_ptr(), owner=tensor)


def parts(value: Any, path: tuple[str, ...], stem: str, within: set[int]) -> Iterator[Saved]:
    import torch

    name = ".".join(path) or stem
    numbers = value if isinstance(value, list | tuple) else [value]
    if isinstance(value, torch.Tensor):
        yield saved_tensor(name, value)
    elif numbers and all(map(is_number, numbers)):
        yield saved_tensor(name, torch.from_numpy(np.array(value)))
    elif not isinstance(value, Mapping | list | tuple):
        yield Saved(name, "")
    elif id(value) not in within:
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        # Only a dict's keys are names that mean something without the file's.
        path = path or (() if isinstance(value, Mapping) else (stem,))
        for key, part in items:
            yield from parts(part, (*path, str(key)), stem, within | {id(value)})


def saved_tensors(path: str) -> list[Saved]:
    return list(parts(load(path), (), Path(path).stem, set()))
