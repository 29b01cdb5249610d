#!/usr/bin/env python3
"""How often is a KernelBench model accused when it is its own solution, under other algorithms?

Usage: kernelbench_rates.py PROBLEM.py..., where `import kernelproof` works.
"""

import multiprocessing
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
import kernelbench  # noqa: E402

TYPES = ("float32", "bfloat16", "float16")
SIZES = (16, 32, 64, 128)  # The least with which the model runs is taken.
SOLUTION = """

class ModelNew(Model):
    def forward(self, *given):
        torch.backends.mkldnn.enabled = False
        torch.backends.cuda.enable_flash_sdp(False)
        return super().forward(*given)
"""


def outcome(problem: Path, dtype: str) -> tuple[str, str]:
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    said = ""
    for is_batch_small, size in product((True, False), SIZES):
        with tempfile.TemporaryDirectory() as scratch:
            solution, out = Path(scratch, "solution.py"), Path(scratch, "run")
            solution.write_bytes(problem.read_bytes() + SOLUTION.encode())
            words = [problem, solution, "--dtype", dtype, "--max-size", size, "--out", out]
            options = kernelbench.parse([*map(str, words), "--rounds", "1"])
            if is_batch_small and "batch_size" in vars(kernelbench.load(problem, options)):
                options.set["batch_size"] = 2
            try:
                kernelbench.measure(options)
            except Exception as error:
                said = str(error)
                continue
            said = kernelbench.verdict(out)[0]
            if said.startswith("right"):
                return "weak" if "proof is weak" in said else "right", said
            return "cannot run" if "not implemented for" in said else "accused", said
    return "cannot run", said


def main(problems: list[Path]) -> None:
    counts: dict[str, Counter[str]] = {dtype: Counter() for dtype in TYPES}
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as pool:
        jobs = {(it, dtype): pool.submit(outcome, it, dtype) for it in problems for dtype in TYPES}
        for (problem, dtype), job in jobs.items():
            kind, said = job.result()
            counts[dtype][kind] += 1
            if kind != "right":
                print(f"{kind}: {problem.stem} {dtype}: {said[:300]!r}", flush=True)
    for dtype, count in counts.items():
        print(dtype, dict(count))


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
