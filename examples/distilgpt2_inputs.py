#!/usr/bin/env python3
"""Saves real softmax inputs from distilbert/distilgpt2, for `kernelproof run --input`.

Usage: distilgpt2_inputs.py FOLDER. Needs `pip install numpy torch transformers`. Writes logits.npy
(tokens x 50,257) and attention.npy (layers x heads x tokens x tokens, causally masked with -inf).
"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "A benchmark is worth something only if the kernel was right, because"
TOKENS = 128


def main(folder: Path) -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model = AutoModelForCausalLM.from_pretrained(MODEL).eval()
    prompt = AutoTokenizer.from_pretrained(MODEL)(PROMPT, return_tensors="pt")
    text = model.generate(**prompt, do_sample=True, min_length=TOKENS, max_length=TOKENS)

    projections: list[torch.Tensor] = []
    for block in model.transformer.h:
        block.attn.c_attn.register_forward_hook(lambda _m, _in, out: projections.append(out[0]))
    logits = model(text).logits[0]

    heads = model.config.n_head
    query, key, _ = torch.stack(projections).unflatten(-1, (3, heads, -1)).unbind(2)
    scores = torch.einsum("lqhd,lkhd->lhqk", query, key) / query.shape[-1] ** 0.5
    future = torch.ones(TOKENS, TOKENS, dtype=torch.bool).triu(1)

    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "logits.npy", logits.numpy())
    np.save(folder / "attention.npy", scores.masked_fill(future, -torch.inf).numpy())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
