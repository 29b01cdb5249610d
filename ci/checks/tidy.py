#!/usr/bin/env python3
"""Runs clang-tidy on the named sources, with the includes and definitions of the build in build/.

clang cannot read GCC's precompiled headers, and parsing them anew for each file would take most of
the time. So this precompiles them again, and gives each file the same language options. Sources
that the build compiles as one unit are checked as one.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
LANGUAGE = ["-xc++", "-std=c++20", "-fopenmp", "-w", f"-I{ROOT}", f"-I{ROOT}/include"]


def units_by_source() -> dict[Path, tuple[Path, tuple[str, ...]]]:
    """For each source, the file that is compiled for it, and that file's flags."""
    units: dict[Path, tuple[Path, tuple[str, ...]]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(re.sub(r" -isystem[ =]", " -isystem", entry["command"]))
        own = tuple(word for word in words if word.startswith(("-D", "-I", "-isystem")))
        unit = Path(entry["file"])
        joined = unit.parent.name == "Unity"
        for source in re.findall(r'#include "(.*)"', unit.read_text()) if joined else [unit]:
            units.setdefault(Path(source).resolve(), (unit, own))  # The host model's come later.
    return units


def precompile(header: str) -> Path:
    out = BUILD / f"clang-{Path(header).stem}.pch"
    words = ["clang++-22", *LANGUAGE, "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run([*words, ROOT / header, "-o", out], check=True)
    return out


def main(sources: list[str]) -> int:
    units = units_by_source()
    usual, for_tests = precompile("cmake/precompiled.hpp"), precompile("tests/support/test.hpp")
    headers = {}
    for source in sources:
        if ROOT / source in units:
            headers[units[ROOT / source]] = for_tests if source.endswith("_test.cpp") else usual
        else:
            print(f"{source}: skipped, since this build does not compile it")

    def passes(unit: tuple[Path, tuple[str, ...]]) -> bool:
        words = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unit[0])]
        words += ["--", *unit[1], *LANGUAGE, "-include-pch", str(headers[unit])]
        done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(not all(list(pool.map(passes, headers))))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
