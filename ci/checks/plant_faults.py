#!/usr/bin/env python3
"""Plants one fault at a time in the CUDA sources, and checks that a test fails for each.

Usage: ci/checks/plant_faults.py [NAME...], after ci/test. It edits the sources and puts them back,
so commit your work first. Each fault takes about a minute.
"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"


class Check(NamedTuple):
    target: str  # What must be built again; empty if the test compiles the sources itself.
    command: tuple[str, ...]


class Fault(NamedTuple):
    file: str
    text: str
    replacement: str
    check: Check


def device_test(name: str) -> Check:
    program = "kernelproof-device-tests-model"
    return Check(program, (str(BUILD / "bin" / program), name))


LAYERS = Check(
    "kernelproof-cuda-model",
    (str(BUILD / "bin/kernelproof-cuda-model"), "gate", "layers", "--case=window-32x32", "enc3"),
)
PTX = Check("", ("ctest", "--test-dir", str(BUILD), "-R", "compiled_kernels"))
TIMER = "bench/devices/cuda/work_stream.cpp"
INTRINSICS = "include/kernelproof/cuda_intrinsics.cuh"
FAULTS = {
    "early-event": Fault(
        TIMER,
        "  recorded_ = 0;\n  steps_.clear();\n  timing_steps_ = options.steps;\n  record_event();",
        "  steps_.clear();\n  timing_steps_ = options.steps;",
        device_test("50 microseconds*"),
    ),
    "early-release": Fault(
        TIMER, "  steps_.clear();", "  release();\n  steps_.clear();", device_test("50 micro*")
    ),
    "no-eviction": Fault(
        "bench/devices/cuda/cuda_device.cpp",
        "void evict_cache() override {",
        "void evict_cache() override {\n    if (info_.cache_bytes > 0) return;",
        device_test("a copy that fits*"),
    ),
    "kept-lines": Fault(
        "bench/devices/cuda/cuda_device.cpp",
        "if (can_persist_) release_persisting_lines();",
        "",
        device_test("lines that persist*"),
    ),
    "no-join": Fault(
        "bench/devices/forking.hpp",
        "static_cast<Own*>(this)->wait_for(side);",
        "",
        device_test("branches pass*"),
    ),
    "short-shared": Fault(
        "kernels/window/cuda/fused.cu", "sizeof(BlockSpace<C>)", "sizeof(BlockSpace<C>) / 2", LAYERS
    ),
    "not-cooperative": Fault(
        "kernels/softmax/cuda/schedules.cu", "0, true}", "0, false}", device_test("CUDA schedules*")
    ),
    "relaxed-store": Fault(INTRINSICS, "st.release.gpu", "st.relaxed.gpu", PTX),
    "plain-load": Fault(INTRINSICS, "ld.relaxed.sys.s32", "ld.s32", PTX),
    "low-bounds": Fault(
        "kernels/softmax/cuda/wide.cu",
        "__launch_bounds__(wide_threads)",
        "__launch_bounds__(512)",
        PTX,
    ),
}


def planted(name: str, source: str) -> str:
    fault = FAULTS[name]
    if fault.text not in source:
        sys.exit(f"{name}: {fault.file} no longer holds {fault.text!r}")
    source = source.replace(fault.text, fault.replacement, 1)
    if name == "early-event":  # The event that was taken out goes before the blocker.
        source = source.replace(
            "  is_held_ = ", "  recorded_ = 0;\n  record_event();\n  is_held_ = ", 1
        )
    return source


def passes(check: Check) -> bool:
    if check.target:
        build = ["cmake", "--build", str(BUILD), "--target", check.target]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    return subprocess.run(check.command, capture_output=True).returncode == 0


def main(names: list[str]) -> int:
    missed = False
    for check in {FAULTS[name].check for name in names}:
        if not passes(check):
            sys.exit(f"this fails without a fault: {' '.join(check.command)}")
    for name in names:
        path = ROOT / FAULTS[name].file
        source = path.read_text()
        try:
            path.write_text(planted(name, source))
            caught = not passes(FAULTS[name].check)
        finally:
            path.write_text(source)
        print(f"{name:16} {'caught' if caught else 'MISSED'}", flush=True)
        missed |= not caught
    return int(missed)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(FAULTS):
        sys.exit(f"{__doc__}\nThe faults: {', '.join(FAULTS)}")
    sys.exit(main(sys.argv[1:] or list(FAULTS)))
