#!/usr/bin/env python3
"""Saves each layer's output of distilbert/distilgpt2, for `kernelproof gate tensors`.

Usage: layer_dumps.py FOLDER. Needs `pip install torch transformers`. Writes float32.safetensors,
bf16.safetensors, and port.safetensors: a bf16 run whose third layer has the wrong activation.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "A benchmark is worth something only if the kernel was right."


def layer_outputs(model: Any, inputs: Any) -> dict[str, torch.Tensor]:
    """By the names of the modules, in the order in which they finish."""
    outputs = {}
    for name, module in model.named_modules():

        def keep(_module: Any, _inputs: Any, output: Any, name: str = name) -> None:
            outputs[name] = (
                (output[0] if isinstance(output, tuple) else output).contiguous().clone()
            )

        if name.count(".") in (1, 2) or name == "ln_f":
            module.register_forward_hook(keep)
    with torch.no_grad():
        model(**inputs)
    return outputs


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    inputs = AutoTokenizer.from_pretrained(MODEL)(PROMPT, return_tensors="pt")
    for name in ("float32", "bf16", "port"):
        model = AutoModel.from_pretrained(MODEL).eval()
        if name == "port":
            model.h[2].mlp.act = torch.nn.SiLU()
        outputs = layer_outputs(model if name == "float32" else model.bfloat16(), inputs)
        save_file(outputs, folder / f"{name}.safetensors", {"order": json.dumps(list(outputs))})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
