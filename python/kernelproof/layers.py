"""A PyTorch model's layer outputs, as a file for `kernelproof gate tensors`."""

import json
import os
import struct
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from .arrays.memory import is_array
from .arrays.trees import leaves
from .frameworks import memory_of, settled


def record_layers(path: str | os.PathLike[str], model: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Calls the model, saves each module's output in a .safetensors file, and returns the result.

    The file keeps the order in which the modules finished. Of several outputs, the first tensor is
    saved. A module's second call is named `<module>.call2`, and the model's own output `output`.
    """
    saved: dict[str, tuple[str, Any]] = {}
    calls: Counter[str] = Counter()

    def keep(name: str, _module: Any, _inputs: Any, output: Any) -> None:
        calls[name] += 1
        tensor = next((settled(leaf) for _, leaf in leaves(output) if is_array(leaf)), None)
        if tensor is not None and tensor.numel() > 0:
            memory = memory_of(tensor)
            saved[name if calls[name] == 1 else f"{name}.call{calls[name]}"] = (
                memory.dtype,
                np.array(memory.view(), order="C"),
            )

    hooks = [
        module.register_forward_hook(partial(keep, name or "output"))
        for name, module in model.named_modules()
    ]
    try:
        result = model(*args, **kwargs)
    finally:
        for hook in hooks:
            hook.remove()
    header: dict[str, Any] = {"__metadata__": {"order": json.dumps(list(saved))}}
    end = 0
    for name, (dtype, bits) in saved.items():
        kind = dtype.upper().replace("F8", "F8_")
        header[name] = {
            "dtype": kind,
            "shape": bits.shape,
            "data_offsets": [end, end + bits.nbytes],
        }
        end += bits.nbytes
    text = json.dumps(header).encode()
    with open(path, "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for _, bits in saved.values():
            bits.tofile(file)
    return result
