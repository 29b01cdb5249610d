#!/usr/bin/env python3
"""Runs clang-tidy on the named sources, with the includes and definitions of the build in build/.

clang cannot read GCC's precompiled headers, and parsing them anew for each file would take most of
the time. So this precompiles them again, and gives each file the same language options.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
LANGUAGE = ["-xc++", "-std=c++20", "-fopenmp", "-w", f"-I{ROOT}", f"-I{ROOT}/include"]


def flags_by_source() -> dict[Path, list[str]]:
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(re.sub(r" -isystem[ =]", " -isystem", entry["command"]))
        own = [word for word in words if word.startswith(("-D", "-I", "-isystem"))]
        flags.setdefault(Path(entry["file"]).resolve(), own)  # The host model's come later.
    return flags


def precompile(header: str) -> Path:
    out = BUILD / f"clang-{Path(header).stem}.pch"
    words = ["clang++-22", *LANGUAGE, "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run([*words, ROOT / header, "-o", out], check=True)
    return out


def main(sources: list[str]) -> int:
    flags = flags_by_source()
    usual, for_tests = precompile("cmake/precompiled.hpp"), precompile("tests/support/test.hpp")

    def passes(source: str) -> bool:
        own = flags.get(ROOT / source)
        if own is None:
            print(f"{source}: skipped, since this build does not compile it")
            return True
        header = for_tests if source.endswith("_test.cpp") else usual
        words = ["clang-tidy-22", "--quiet", source, "--", *own, *LANGUAGE, "-include-pch"]
        done = subprocess.run([*words, header], cwd=ROOT, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(not all(list(pool.map(passes, sources))))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
