"""Runs the commands that the README and the docs show, checks their outputs, and follows the links.

A `sh` block is run. A `shell` block holds commands that need the reader's own files. A `text` block
is the output of the `sh` block just above it, unless the line above it is one of these:

    <!-- printed by: COMMAND -->
    <!-- not compared: REASON -->
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
from forms import difference
from support import BIN, KERNELPROOF, ROOT, ProgramTest, save_typed

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These build, install, or need a cluster or a model. Their scripts must exist, and have checks of
# their own.
NOT_RUN = re.compile(
    r"ci/|cmake|conda|ctest|git |for |done|(build|axpy|gpu-bundle)/|compare\.py|\S+sbatch|\S+_dumps"
)
# Two honest runs on a busy machine may differ, the dumps have a planted fault, and the claim is too
# wide.
MAY_FAIL = re.compile("kernelproof (compare|repeat|gate tensors|verify .* --claim)")
# What these print owes nothing to this machine's noise. The `verify` of a run made here does.
UNTIMED = re.compile(r"\S+ (verify results/published/|trace |gate )")
BLOCK = re.compile(
    r"(?m)(?:^<!-- (printed by|not compared): (.+) -->\n)?^ *```(.*)\n((?:.*\n)*?) *```$"
)
SOURCE_CODE = ("cmake", "cpp", "json", "python", "shell", "toml", "yaml")
ASR = """
import os, shutil, sys
if sys.argv[1] == "--list":
    for i, path in enumerate(open(sys.argv[2]).read().splitlines()):
        shutil.copy(path, f"{os.environ['ASR_DUMP']}/enc.b{i}.f32")
else:
    shutil.copy(sys.argv[1], os.environ["ASR_DUMP"] + "/enc.f32")
"""


def steps(text):
    """Each command, the output that is shown for it if any, and whether the reader sees it."""
    found, above = [], None
    for block in BLOCK.finditer(text):
        marker, words, language, body = block.groups()
        if language == "sh":
            lines = body.replace("\\\n", "").splitlines()
            found += [(line.strip(), None, True) for line in lines]
        elif language == "text" and marker == "printed by":
            found.append((words, body, False))
        elif language == "text" and not marker:
            if above is None or text[above : block.start()].strip() or NOT_RUN.match(found[-1][0]):
                raise ValueError(f"no command that is run prints this, so mark it:\n{body}")
            found[-1] = (found[-1][0], body, True)
        elif language not in ("text", *SOURCE_CODE):
            raise ValueError(f"this block needs a language that the test knows:\n{body}")
        above = block.end() if language == "sh" else None
    return found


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
        random = np.random.default_rng(1)
        exact = {name: random.normal(size=(12, 64)) for name in ("drop", "h.0.ln_1", "h.2.mlp.act")}
        order = {"order": json.dumps(list(exact))}
        for side, errors in {"float32": [0] * 3, "bf16": [3] * 3, "port": [3, 3, 300]}.items():
            tensors = {
                name: ("F32", np.float32(values + error / 1000 * random.normal(size=values.shape)))
                for (name, values), error in zip(exact.items(), errors)
            }
            save_typed(self.scratch / f"dumps/{side}.safetensors", tensors, order)
        example = (ROOT / "examples/rmsnorm.py").read_text()  # Compiling would take a minute.
        (self.scratch / "uncompiled.py").write_text(example.replace("torch.compile", ""))
        np.save(self.scratch / "logits.npy", np.ones((4, 100), np.float32))
        np.ones(4, np.float32).tofile(self.scratch / "clip")
        (self.scratch / "clips.txt").write_text("clip\n" * 4)
        (self.scratch / "model.gguf").write_bytes(expert_model(b"blk.2.ffn_up_exps.weight"))
        shutil.copy(BIN / "libfake_ggml.so", self.scratch / "llama.cpp/build/bin/libggml-base.so")
        (self.scratch / "bin/asr").write_text(f"#!{sys.executable}\n{ASR}")
        (self.scratch / "bin/asr").chmod(0o755)

    def check(self, command, shown, is_visible):
        folders = [BIN, self.scratch / "bin", os.path.dirname(sys.executable), os.environ["PATH"]]
        environment = os.environ | {
            "PATH": os.pathsep.join(map(str, folders)),
            "PYTHONPATH": str(BIN.parent / "package") if "MODULE_PYTHON" in command else "",
            "CUDA_VISIBLE_DEVICES": "",  # The pages show a machine without a GPU.
        }
        if "vulkan" not in command:
            environment["VK_ICD_FILENAMES"] = "/dev/null"
        elif "vulkan" not in self.execute(KERNELPROOF, "--version"):
            self.skipTest("built without Vulkan")
        for variable in re.findall(r"\$(KERNELPROOF_\w+)", command):
            if not os.environ.get(variable):
                self.skipTest(f"{variable} is not set")
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"],
            cwd=self.scratch,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        must_pass = (is_visible or " verify " in command) and not MAY_FAIL.match(command)
        self.assertIn(done.returncode, (0,) if must_pass else (0, 1), done.stdout)
        if shown and (stale := difference(shown, done.stdout, not UNTIMED.match(command))):
            self.fail(stale)

    def test_each_command_succeeds_and_prints_what_is_shown(self):
        self.set_stage()
        compared = 0
        for page in PAGES:
            for command, shown, is_visible in steps(page.read_text()):
                program = command.split()[0]
                if program.startswith(("ci/", "examples/")):
                    self.assertTrue(os.access(ROOT / program, os.X_OK), command)
                if shown or not NOT_RUN.match(command):
                    with self.subTest(f"{page.name}: {command}"):
                        self.check(command, shown, is_visible)
                        compared += shown is not None
        self.assertGreater(compared, 15)

    def test_the_tutorial_holds_for_a_run_with_the_batches_of_a_busy_machine(self):
        found = steps((ROOT / "docs/guides/tutorial.md").read_text())
        run, verify = (step for step in found if step[0].startswith("example-cpu_kernel "))
        self.check(run[0] + " --batch 1", *run[1:])
        self.check(*verify)

    def test_a_stale_output_is_found(self):
        run = self.execute(KERNELPROOF, "show", ROOT / "tests/fixtures/run-v1-review")
        trace = self.execute(KERNELPROOF, "trace", ROOT / "results/published/cpu-quick")
        self.assertEqual(difference(re.sub(r"(?<= )\d\.\d", "7.7", run), run, True), "")
        self.assertEqual(difference(run, re.sub(r"not proved .*\n( .*\n)*", "", run), True), "")
        self.assertEqual(difference(trace, trace, False), "")
        for printed, is_timed, pattern, stale in [
            (run, True, r"(variant +)(\w+)", r"\1\2  age"),
            (run, True, r"(?m)^(  variant .*)  \S.*", r"\1"),
            (run, True, r"(variant)( +)(\w+)", r"\3\2\1"),
            (run, True, r"(?m)^rounds ", "laps   "),
            (run, True, r"(?m)^rounds .*\n", ""),
            (run, True, "shuffled", "stirred"),
            (run, True, "fastest", "swiftest"),
            (run, True, "did not check them", "did not audit them"),
            (trace, False, "microseconds", "nanoseconds"),
        ]:
            with self.subTest(pattern):
                self.assertIn(
                    "product's form", difference(re.sub(pattern, stale, printed), printed, is_timed)
                )

    def test_a_block_that_nothing_accounts_for_is_refused(self):
        output = "```text\nok\n```\n"
        self.assertEqual(steps(f"```sh\nls\n```\n\n{output}"), [("ls", "ok\n", True)])
        self.assertEqual(steps(f"<!-- not compared: it needs a GPU -->\n{output}"), [])
        for text in (
            output,
            f"```sh\nls\n```\nOr:\n{output}",
            f"```sh\ncmake\n```\n{output}",
            "```\nok\n```\n",
        ):
            self.assertRaises(ValueError, steps, text)

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), page.name)
