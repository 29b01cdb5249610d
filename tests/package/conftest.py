import os
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(os.environ["KERNELPROOF_BIN"])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
