"""The commands' JSON documents. Each keyword is an option: `min_psnr=60` is `--min-psnr 60`.

They run in a process of their own, since they fork to survive damaged files.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .errors import InputError, ResourceError
from .run import Run

Source = str | os.PathLike[str] | Run


def word(value: Any) -> str:
    return str(value.path if isinstance(value, Run) else value)


def document(command: str, sources: tuple[Source, ...], options: dict[str, Any]) -> dict[str, Any]:
    # The child must find this very package, wherever it was imported from.
    start = f"import sys; sys.path[0] = {str(Path(__file__).parents[1])!r}; "
    start += "from kernelproof.__main__ import main; main()"
    words = [sys.executable, "-c", start, *command.split(), "--json"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is not False and value is not None:
            words.append(flag if value is True else f"{flag}={word(value)}")
    done = subprocess.run([*words, "--", *map(word, sources)], capture_output=True, text=True)
    found: dict[str, Any] = json.loads(done.stdout or "{}")
    is_result = done.returncode in (0, 1) or any(
        finding["kind"] == "nothing_timed" for finding in found.get("findings", [])
    )
    if not found or not is_result:
        kind = ResourceError if done.returncode == 3 else InputError
        raise kind(done.stderr.strip().removeprefix("kernelproof: "))
    return found


def verify(run: Source, **options: Any) -> dict[str, Any]:
    return document("verify", (run,), options)


def compare(base: Source, new: Source, **options: Any) -> dict[str, Any]:
    return document("compare", (base, new), options)


def trace(path: Source, **options: Any) -> dict[str, Any]:
    return document("trace", (path,), options)


def gate_tensors(reference: Source, actual: Source, **options: Any) -> dict[str, Any]:
    return document("gate tensors", (reference, actual), options)
