"""Runs the built programs for the tests that read their files with other people's tools."""

import contextlib
import hashlib
import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("KERNELPROOF_BIN", ROOT / "build" / "bin"))
KERNELPROOF = BIN / "kernelproof"
SMALL = ("--case", "row-1x8", "--variant", "fused", "--batch", "1")
HOSTILE = "<img src=x onerror=document.title='ran'>|*"


@contextlib.contextmanager
def edit_json(path):
    document = json.loads(path.read_text())
    yield document
    path.write_text(json.dumps(document))


def manifest_of(folder):
    files = sorted(p for p in folder.rglob("*") if p.is_file() and p.name != "manifest.json")
    return [
        {
            "path": str(path.relative_to(folder)),
            "bytes": path.stat().st_size,
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        }
        for path in files
    ]


def reseal(folder):
    (folder / "manifest.json").write_text(json.dumps(manifest_of(folder)))


def save_typed(path, tensors, metadata=None):
    """Each tensor is a safetensors type and an array of its bits."""
    header, data = {"__metadata__": metadata or {}}, b""
    for name, (dtype, bits) in tensors.items():
        place = [len(data), len(data) + bits.nbytes]
        header[name] = {"dtype": dtype, "shape": bits.shape, "data_offsets": place}
        data += bits.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def execute(self, *words, code=0):
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stderr if code == 2 else done.stdout

    def shared_data(self, name):
        if "KERNELPROOF_TEST_DATA" not in os.environ:
            self.skipTest("KERNELPROOF_TEST_DATA names no folder of real files")
        return Path(os.environ["KERNELPROOF_TEST_DATA"]) / name

    def reported(self, command, out=""):
        """Runs that command's cases from bug reports, and yields those that were not refused."""
        folder = self.shared_data("reported")
        for case in json.loads((folder / "expected.json").read_text()).values():
            if not case.get("command", "").startswith(command):  # The others are Python scripts.
                continue
            words = [KERNELPROOF, *case["command"].replace("OUT", str(out)).split(), "--json"]
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
            if done.returncode == 2 and (cause := case.get("or_refused")):
                self.assertIn("" if cause is True else cause, done.stderr.lower())
                continue
            with self.subTest(case["kind"]):
                self.assertEqual(done.returncode, case["exit"], done.stdout + done.stderr)
            if done.returncode == case["exit"]:
                yield case, done

    def export(self, run, form):
        out = run.with_name(f"{run.name}-{form}")
        self.execute(KERNELPROOF, "export", run, "--to", form, "--out", out)
        return out

    def measure(self, name, *options):
        self.execute(KERNELPROOF, "run", "--device", "cpu", "--out", self.scratch / name, *options)
        return self.scratch / name


class SetTimes(ProgramTest):
    def with_times(self, source, name, level, day=1):
        """A copy of a run of SMALL, in which the graph twin takes `level` times as long."""
        run = shutil.copytree(source, self.scratch / name)
        with h5py.File(run / "cases" / "row-1x8.h5", "r+") as file:
            for twin, scale in (("fused_stream", 1), ("fused_graph", level)):
                for metric in ("host_single_us", "device_single_us"):
                    times = file[f"samples/{twin}/{metric}"]
                    times[:] = scale * np.resize(np.linspace(9.9, 10.1, 21), len(times))
        with edit_json(run / "run.json") as record:
            record["started_utc"] = f"2026-01-{day:02}T00:00:00Z"
            record["device"]["index"] = day
            record["commit"], record["dirty"] = f"abc{day:04}", False
        reseal(run)
        return run


class Spoiling(ProgramTest):
    def verify(self, folder, *options, code=0):
        return json.loads(
            self.execute(KERNELPROOF, "verify", folder, "--json", *options, code=code)
        )

    def copy(self, source):
        copy = self.scratch / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        return shutil.copytree(source, copy)

    def assert_caught(self, folder, part):
        reseal(folder)
        found = self.verify(folder, code=1)
        self.assertFalse(found["ok"])
        self.assertIn(part, " ".join(f"{p['file']}: {p['message']}" for p in found["problems"]))


class Gating(ProgramTest):
    def gate(self, *words, code=0):
        command = [str(word) for word in (KERNELPROOF, "gate", "tensors", "--json", *words)]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return json.loads(done.stdout or "{}") | {"error": done.stderr}

    def folders(self):
        sides = self.scratch / "ref", self.scratch / "out"
        for side in sides:
            side.mkdir()
            np.save(side / "same.npy", np.ones(3))
        return sides
