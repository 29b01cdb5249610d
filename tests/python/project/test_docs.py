"""Runs the commands that the README and the docs show, and follows their links."""

import os
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
from support import BIN, KERNELPROOF, ROOT, ProgramTest, save_typed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These build, install, or need a cluster or a model. Their scripts must exist, and have checks of
# their own.
NOT_RUN = re.compile(
    r"ci/|cmake|conda|ctest|git |for |done|(build|axpy|gpu-bundle)/|compare\.py|\S+sbatch|\S+_dumps"
)
# Two honest runs on a busy machine may differ.
MAY_FAIL = re.compile("kernelproof compare")
ASR = """
import os, shutil, sys
if sys.argv[1] == "--list":
    for i, path in enumerate(open(sys.argv[2]).read().splitlines()):
        shutil.copy(path, f"{os.environ['ASR_DUMP']}/enc.b{i}.f32")
else:
    shutil.copy(sys.argv[1], os.environ["ASR_DUMP"] + "/enc.f32")
"""


def commands(page):
    blocks = re.findall(r"^```(?:sh|bash)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [line.strip() for line in "".join(blocks).replace("\\\n", "").splitlines()]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def expert_model(name):
    """A GGUF file of eight Q8_0 experts."""
    header = struct.pack(f"<4sIQQQ{len(name)}s", b"GGUF", 3, 1, 0, len(name), name)
    header += struct.pack("<I3QIQ", 3, 32, 1, 8, 8, 0)
    return header + bytes(-len(header) % 32) + 8 * (b"\0\x3c" + bytes(range(32)))


class Docs(ProgramTest):
    def set_stage(self):
        """The files that the pages take a reader to have."""
        for folder in ("results", "bin", "dumps", "llama.cpp/build/bin"):
            (self.scratch / folder).mkdir(parents=True)
        for shown in ("examples", "results/published"):
            (self.scratch / shown).symlink_to(ROOT / shown)
        for name in ("float32", "bf16", "port"):
            save_typed(self.scratch / f"dumps/{name}.safetensors", {"x": ("F64", np.ones(4))})
        np.save(self.scratch / "logits.npy", np.ones((4, 100), np.float32))
        np.ones(4, np.float32).tofile(self.scratch / "clip")
        (self.scratch / "clips.txt").write_text("clip\n" * 4)
        (self.scratch / "model.gguf").write_bytes(expert_model(b"blk.2.ffn_up_exps.weight"))
        shutil.copy(BIN / "libfake_ggml.so", self.scratch / "llama.cpp/build/bin/libggml-base.so")
        (self.scratch / "bin/asr").write_text(f"#!{sys.executable}\n{ASR}")
        (self.scratch / "bin/asr").chmod(0o755)

    def test_each_command_succeeds(self):
        self.set_stage()
        folders = [BIN, self.scratch / "bin", os.path.dirname(sys.executable), os.environ["PATH"]]
        environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
        has_vulkan = "vulkan" in self.execute(KERNELPROOF, "--version")
        count = 0
        for page in PAGES:
            for command in commands(page):
                program = command.split()[0]
                if program.startswith(("ci/", "examples/")):
                    self.assertTrue(os.access(ROOT / program, os.X_OK), command)
                if NOT_RUN.match(command) or ("vulkan" in command and not has_vulkan):
                    continue
                done = subprocess.run(
                    ["bash", "-c", command], cwd=self.scratch, env=environment, capture_output=True
                )
                allowed = (0, 1) if MAY_FAIL.match(command) else (0,)
                self.assertIn(done.returncode, allowed, f"{page.name}: {command}\n{done}")
                count += 1
        self.assertGreater(count, 15)

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), page.name)
