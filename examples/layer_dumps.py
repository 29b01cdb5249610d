#!/usr/bin/env python3
"""Saves each layer's output of distilbert/distilgpt2, for `kernelproof gate tensors`.

Usage: layer_dumps.py FOLDER. Needs kernelproof, torch and transformers. Writes float32.safetensors,
bf16.safetensors, and port.safetensors: a bf16 run whose third layer has the wrong activation.
"""

import sys
from pathlib import Path

import kernelproof as kp
import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "A benchmark is worth something only if the kernel was right."


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    inputs = AutoTokenizer.from_pretrained(MODEL)(PROMPT, return_tensors="pt")
    for name in ("float32", "bf16", "port"):
        model = AutoModel.from_pretrained(MODEL).eval()
        if name == "port":
            model.h[2].mlp.act = torch.nn.SiLU()
        with torch.no_grad():
            typed = model if name == "float32" else model.bfloat16()
            kp.record_layers(folder / f"{name}.safetensors", typed, **inputs)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
