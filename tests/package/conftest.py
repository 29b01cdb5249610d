import os
import subprocess
import sys
from pathlib import Path

import kernelproof as kp
import numpy as np
import pytest

BIN = Path(os.environ["KERNELPROOF_BIN"])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture
def execute():
    """Runs Python, or the C++ command, and gives all that it printed."""

    def call(*words, code=0, **variables):
        words = (
            [BIN / words[0], *words[1:]] if words[0] == "kernelproof" else [sys.executable, *words]
        )
        done = subprocess.run(
            list(map(str, words)), capture_output=True, text=True, env=os.environ | variables
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return call


class Tried:
    """A short run of one case."""

    def __init__(self, functions, inputs, reference, **more):
        functions = functions if isinstance(functions, dict) else {"it": functions}
        self.run = kp.bench(
            functions, inputs, reference, name="it", **{"rounds": 2, "batch": 1} | more
        )
        self.case = self.run.summary["cases"]["it"]
        self.reasons = {name: self.case["twins"][f"{name}_stream"]["reason"] for name in functions}
        self.passing = [name for name in functions if f"{name}_stream" in self.case["variants"]]
        self.text = " ".join(str(self.run).split())

    def median(self, name):
        return self.case["variants"][f"{name}_stream"]["device_single_us"]["median"]


@pytest.fixture
def tried():
    return Tried
