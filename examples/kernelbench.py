#!/usr/bin/env python3
"""Judges and times a KernelBench solution (`ModelNew`) against its problem (`Model`).

Both files run in a process of their own, so a crash is a verdict too. That is no sandbox: they can
do all that you can, and could forge the verdict. Run only code that you would run anyway.
"""

from __future__ import annotations

import argparse
import ast
import multiprocessing
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import kernelproof as kp


def shrunk(value: Any, most: int) -> Any:
    if isinstance(value, (tuple, list)):
        return type(value)(shrunk(each, most) for each in value)
    while type(value) is int and value > most:
        value //= 2
    return value


def load(path: Path, options: argparse.Namespace) -> Any:
    """Runs a file statement by statement, and changes the sizes that it assigns at its top."""
    module = ModuleType(f"kernelbench_{len(sys.modules)}")
    module.__file__ = str(path.absolute())
    sys.modules[module.__name__] = module
    names = vars(module)
    for statement in ast.parse(path.read_bytes(), path).body:
        exec(
            compile(ast.Module([statement], []), module.__file__, "exec", dont_inherit=True), names
        )
        if not isinstance(statement, ast.Assign):
            continue
        is_derived = any(isinstance(node, ast.Name) for node in ast.walk(statement.value))
        for node in (node for target in statement.targets for node in ast.walk(target)):
            if isinstance(node, ast.Name) and node.id in options.set:
                names[node.id] = options.set[node.id]
            elif isinstance(node, ast.Name) and options.max_size and not is_derived:
                names[node.id] = shrunk(names[node.id], options.max_size)
    return module


def measure(options: argparse.Namespace) -> None:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = getattr(torch, options.dtype)
    problem = load(options.problem, options)
    if unknown := set(options.set) - set(vars(problem)):
        sys.exit(f"--set: {options.problem} assigns no {', '.join(sorted(unknown))}")
    solution = load(options.solution, options)

    def build(kind: Any) -> Any:
        torch.manual_seed(0)  # Both get the same weights if they make them in the same order.
        return kind(*problem.get_init_inputs()).to(device, dtype)

    def placed(given: Any) -> Any:
        if not isinstance(given, torch.Tensor):
            return given
        return given.to(device, dtype if given.is_floating_point() else given.dtype)

    models = {"model": build(problem.Model), "solution": build(solution.ModelNew)}
    if any("Dropout" in type(each).__name__ for each in models["model"].modules()):
        models = {name: model.eval() for name, model in models.items()}
    variants = {
        "model": kp.Variant(models["model"], deterministic=False),
        "solution": kp.Variant(
            models["solution"], deterministic=False, computes_in=options.computes_in
        ),
    }
    with torch.no_grad():
        kp.bench(
            variants,
            lambda: [placed(each) for each in problem.get_inputs()],
            reference=models["model"],
            name="problem",
            stress=not options.no_stress,
            rounds=options.rounds,
            tensors="hashes",
            out=options.out,
        )


def verdict(folder: Path) -> tuple[str, int]:
    """From the stored run, and not from how the process ended."""
    if not (folder / "manifest.json").exists():
        return "no verdict: the process ended before the run was stored", 1
    run = kp.load(folder)
    case = run.summary["cases"]["problem"]
    for variant, said in (("model", "no verdict, since the model fails"), ("solution", "wrong")):
        for twin in case["twins"].values():
            if twin["status"] == "fail" and twin["variant"] == variant:
                return f"{said}: {twin['reason']}", 1
    ratios = [
        each
        for each in case["comparisons"]
        if each["question"] == "versus" and each["candidate"] == "solution_stream"
    ]
    if not run.ok or not ratios:
        return f"no verdict:\n{run}", 1
    found = (
        f"{ratios[0]['ratio']['median']:.2f} times as fast as the model ({ratios[0]['verdict']})"
    )
    weak = f", but the proof is weak: {'; '.join(run.weak)}" if run.weak else ""
    return f"right, and {found}{weak}", 0


def setting(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    return name, ast.literal_eval(value)


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", type=Path)
    parser.add_argument("solution", type=Path)
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16", "float16"])
    parser.add_argument("--max-size", type=int, help="halve each size until it is at most this")
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="SIZE=VALUE")
    parser.add_argument("--computes-in", choices=["tf32", "bf16", "f16"])
    parser.add_argument("--no-stress", action="store_true")
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--timeout", type=float, default=600, help="in seconds")
    parser.add_argument("--out", type=Path, help="keep the run in this new folder")
    options = parser.parse_args(words)
    options.set = dict(options.set)
    for file in (options.problem, options.solution):
        if not file.is_file():
            parser.error(f"{file} is no file")
    if options.out and options.out.exists():
        parser.error(f"--out: {options.out} exists")
    return options


def main() -> int:
    options = parse(sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        options.out = options.out or Path(scratch, "run")
        child = multiprocessing.get_context("spawn").Process(target=measure, args=(options,))
        child.start()
        child.join(options.timeout)
        child.kill()
        text, code = verdict(options.out)
    print(text)
    return code


if __name__ == "__main__":
    sys.exit(main())
