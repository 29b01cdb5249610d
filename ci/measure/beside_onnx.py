#!/usr/bin/env python3
"""Holds `fused` against ONNX Runtime's softmax, on one thread of an idle machine.

Usage: ci/measure/beside_onnx.py, after `pip install onnx onnxruntime`. The two take turns five
times on each shape. ONNX Runtime's time for 1x1 is taken off its others, since that is Python's
call.
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from speed_targets import Row, median_us, print_table
from usage import KERNELPROOF

SHAPES = ((4096, 16), (512, 128), (64, 1024), (4096, 128), (4096, 1024), (16, 50257))


def theirs_us(rows: int, cols: int) -> float:
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, cols])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Softmax", ["x"], ["y"])], "softmax", *ends)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    # In its own memory, which is aligned as ours is.
    x, y = (
        onnxruntime.OrtValue.ortvalue_from_shape_and_type([rows, cols], np.float32) for _ in "xy"
    )
    x.update_inplace(np.random.default_rng(1).uniform(-8, 8, (rows, cols)).astype(np.float32))
    binding.bind_ortvalue_input("x", x)
    binding.bind_ortvalue_output("y", y)
    times = []
    for _ in range(100):
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        times.append(1e6 * (time.perf_counter() - start))
    np.testing.assert_allclose(y.numpy().sum(axis=1), 1, rtol=1e-3)
    return statistics.median(times)


def ours_us(rows: int, cols: int) -> float:
    case = f"row-{rows}x{cols}"
    options = ["--device=cpu", "--threads=1", "--variant=fused", "--tensors=hashes", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        words: list[str | Path] = [KERNELPROOF, "run", "--case", case, "--out", folder, *options]
        summary = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    return median_us(summary, case, "fused", "host_single_us")


def main() -> int:
    table = []
    for shape in SHAPES:
        ratios = [(theirs_us(*shape) - theirs_us(1, 1)) / ours_us(*shape) for _ in range(5)]
        table.append(Row(f"{shape[0]}x{shape[1]}", statistics.median(ratios), ">=", 1.7))
    mean = math.prod(row.value for row in table) ** (1 / len(table))
    print(f"ONNX Runtime {onnxruntime.__version__} / fused, on one thread\n")
    return print_table([*table, Row("geometric mean", mean, ">=", 2.2)])


if __name__ == "__main__":
    sys.exit(main())
