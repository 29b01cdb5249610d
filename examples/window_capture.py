#!/usr/bin/env python3
"""Makes a model and a capture for `kernelproof gate layers`, with NumPy alone.

Usage: window_capture.py MODEL CAPTURE [WIDTH HEIGHT], each file a .safetensors or an .h5. Then:
  kernelproof gate layers --model MODEL --capture CAPTURE

It shares no code with kernelproof's own reference, and works on whole windows where that goes token
by token. Put your own pipeline in the place of `forward`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Tensors = dict[str, Array]

CHANNELS = (32, 64, 64, 96, 128, 160)
HEADS = (2, 2, 2, 4, 4, 8)
NAMES = [f"enc{level}" for level in range(5)] + [f"dec{level}" for level in range(5, -1, -1)]
SHIFTS = [(0, 0), (4, 4), (0, 0), (4, 0), (0, 4), (0, 0), (4, 0), (0, 4), (4, 4), (2, 6), (4, 4)]


def softmax(scores: Array) -> Array:
    terms = np.exp(scores - scores.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def make_model(seed: int) -> Tensors:
    random = np.random.default_rng(seed)
    model = {}
    for name in NAMES:
        level = int(name[3])
        c, inner = CHANNELS[level], 32 * HEADS[level]
        linears = {"v": (inner, c, 1.0), "out": (c, inner, 0.5)}
        linears |= {"mlp1": (4 * c, c, 1.0), "mlp2": (c, 4 * c, 0.5)}
        if level > 0:
            linears |= {"q": (inner, c, 1.0), "k": (inner, c, 1.0)}
        if name.startswith("enc"):
            linears["merge"] = (CHANNELS[level + 1], 4 * c, 0.7)
        elif level < 5:
            linears["expand"] = (4 * c, CHANNELS[level + 1], 0.7)
        if level == 0:
            linears |= {"embed": (c, 16, 2**0.5)} if name == "enc0" else {"head": (40, c, 1.0)}
        for part, (outputs, inputs, gain) in linears.items():
            bound = gain * (3 / inputs) ** 0.5
            model[f"{name}.{part}.weight"] = random.uniform(-bound, bound, (outputs, inputs))
            if part not in ("q", "k", "v"):
                model[f"{name}.{part}.bias"] = random.uniform(-0.1, 0.1, outputs)
        model[f"{name}.gain1"], model[f"{name}.gain2"] = random.uniform(0.5, 1.5, (2, c))
        table = random.uniform(-2, 2, (HEADS[level], 64, 64))
        model[f"{name}.table"] = table if level > 0 else softmax(table)
    return {name: values.astype(np.float16) for name, values in model.items()}


def linear(x: Array, layer: Tensors, part: str) -> Array:
    return x @ layer[f"{part}.weight"].T + layer.get(f"{part}.bias", 0)


def to_groups(x: Array, side: int) -> Array:
    """[H][W][C] to [H / side][W / side][side * side][C]."""
    height, width, c = x.shape
    groups = x.reshape(height // side, side, width // side, side, c).swapaxes(1, 2)
    return groups.reshape(height // side, width // side, side * side, c)


def from_groups(x: Array, side: int) -> Array:
    rows, columns = x.shape[:2]
    return (
        x.reshape(rows, columns, side, side, -1)
        .swapaxes(1, 2)
        .reshape(rows * side, columns * side, -1)
    )


def block(grid: Array, layer: Tensors, shift: tuple[int, int]) -> Array:
    (height, width, _), (sx, sy) = grid.shape, shift
    margins = ((sy, -(height + sy) % 8), (sx, -(width + sx) % 8), (0, 0))
    rows, columns = (np.pad(np.arange(n), m, "reflect") for n, m in zip((height, width), margins))
    x = to_groups(grid[rows][:, columns], 8)
    h = x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * layer["gain1"]

    def heads(part: str) -> Array:
        return linear(h, layer, part).reshape(*x.shape[:3], -1, 32).swapaxes(2, 3)

    p = layer["table"]
    if "q.weight" in layer:
        p = softmax(heads("q") @ heads("k").swapaxes(3, 4) / 32**0.5 + p)
    x = x + linear((p @ heads("v")).swapaxes(2, 3).reshape(*x.shape[:3], -1), layer, "out")
    u = linear(x * layer["gain2"], layer, "mlp1")
    gelu = 0.5 * u * (1 + np.tanh((2 / np.pi) ** 0.5 * (u + 0.044715 * u**3)))
    return from_groups(x + linear(gelu, layer, "mlp2"), 8)[sy : sy + height, sx : sx + width]


def forward(model: Tensors, image: Array) -> Tensors:
    """Each layer computes in float64, and hands its outputs on in fp16."""
    outputs: Tensors = {}
    x = image
    for name, shift in zip(NAMES, SHIFTS):
        layer = {
            key[5:]: values.astype(float) for key, values in model.items() if key.startswith(name)
        }
        x = x.astype(np.float16).astype(float)
        if name == "enc0":
            x = np.maximum(linear(x, layer, "embed"), 0)
        if "expand.weight" in layer:
            x = from_groups(linear(x, layer, "expand"), 2) + outputs[f"enc{name[3]}.full"].astype(
                np.float16
            )
        x = block(x, layer, shift)
        if name == "dec0":
            outputs["dec0.head"] = linear(x, layer, "head")
            break
        outputs[f"{name}.full"] = x
        if "merge.weight" in layer:
            groups = to_groups(x, 2)
            x = outputs[f"{name}.merged"] = linear(
                groups.reshape(*groups.shape[:2], -1), layer, "merge"
            )
    return outputs


def save(path: Path, tensors: Tensors) -> None:
    if path.suffix != ".safetensors":
        import h5py

        with h5py.File(path, "w") as file:
            file.update(tensors)
        return
    header, end = {}, 0
    for name, values in tensors.items():
        span = [end, end := end + values.nbytes]
        header[name] = {
            "dtype": f"F{8 * values.itemsize}",
            "shape": values.shape,
            "data_offsets": span,
        }
    text = json.dumps(header).encode()
    path.write_bytes(
        len(text).to_bytes(8, "little") + text + b"".join(v.tobytes() for v in tensors.values())
    )


def main(model_file: str, capture_file: str, width: str = "64", height: str = "64") -> None:
    model = make_model(seed=0)
    image = (
        np.random.default_rng(1).uniform(-1, 1, (int(height), int(width), 16)).astype(np.float16)
    )
    outputs = {name: values.astype(np.float16) for name, values in forward(model, image).items()}
    save(Path(model_file), model)
    save(Path(capture_file), {"enc0.input": image} | outputs)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
