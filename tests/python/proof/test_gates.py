"""gate tensors against NumPy's own figures, gate batch on a small program, and real GGUF files."""

import csv
import hashlib
import json
import shlex
import sys

import h5py
import numpy as np
from support import KERNELPROOF, ROOT, ProgramTest

sys.path[:0] = [str(ROOT / "ci/measure"), str(ROOT / "examples")]
from gate_speed import numpy_figures  # noqa: E402
from window_capture import save  # noqa: E402

PROGRAM = """
import os, pathlib, struct, sys, time
fault = os.environ.get("FAULT")
def dump(name, path, shift=0.0):
    values = [float(word) + shift for word in pathlib.Path(path).read_text().split()]
    packed = struct.pack(f"<{len(values)}f", *values)
    pathlib.Path(os.environ["DUMP"], name + ".f32").write_bytes(packed)
if len(sys.argv) == 2:
    sys.exit(dump("enc", sys.argv[1]))
print("noise\\n" * 99999 + "last words", file=sys.stderr)
time.sleep(60 if fault == "hang" else 0)
paths = pathlib.Path(sys.argv[1]).read_text().splitlines()
assert len(paths) == int(sys.argv[2].removeprefix("--batch="))
for i, path in enumerate(paths[: -1 if fault == "short" else None]):
    dump(f"enc.b{i}", path, 0.25 if fault == "leak" and i == 1 else 0.0)
sys.exit(7 if fault == "exit" else 0)
"""


class Tensors(ProgramTest):
    def gate(self, *words, code=0):
        said = self.execute(KERNELPROOF, "gate", "tensors", "--json", *words, code=code)
        return said if code == 2 else json.loads(said)

    def test_the_figures_are_numpys_in_any_mix_of_formats(self):
        random = np.random.default_rng(0)
        expected = random.normal(size=(3, 170, 131)).astype(np.float32)
        actual = (expected * (1 + 2e-7 * random.normal(size=expected.shape))).astype(np.float32)
        for side, values in (("a", expected), ("b", actual)):
            np.save(self.scratch / f"{side}.npy", np.asfortranarray(values.astype(">f4")))
            values.tofile(self.scratch / f"{side}.f32")
            save(self.scratch / f"{side}.safetensors", {side: values})
            with h5py.File(self.scratch / f"{side}.h5", "w") as file:
                file.create_dataset("x/y", data=values, compression="gzip")
        for a, b in (("npy", "h5"), ("f32", "safetensors"), ("h5", "f32"), ("safetensors", "npy")):
            (line,) = self.gate(self.scratch / f"a.{a}", self.scratch / f"b.{b}")["tensors"]
            for key, value in numpy_figures(expected.ravel(), actual.ravel()).items():
                self.assertAlmostEqual(line[key], value, delta=1e-9 * value, msg=key)

    def test_the_first_and_the_worst_element_of_a_large_tensor_are_placed(self):
        values, paths = (
            np.ones((3, 4_000_000), np.float16),
            [self.scratch / "a.npy", self.scratch / "b.npy"],
        )
        np.save(paths[0], values)
        values[1, 3_000_000], values[2, 3_999_999] = 2, 9
        np.save(paths[1], values)
        (line,) = self.gate(*paths, code=1)["tensors"]
        self.assertEqual(
            (line["differing"], line["first_differing"], line["max_abs"]), (2, 7_000_000, 8)
        )
        self.assertIn("[1, 3000000] is 2", line["message"])
        (line,) = self.gate(*paths, "--min-psnr", "99", code=1)["tensors"]
        self.assertIn("[2, 3999999] is 9", line["message"])

    def test_folders_pair_by_name_in_layer_order_and_rules_map_and_judge(self):
        ours, theirs = self.scratch / "ours", self.scratch / "theirs.safetensors"
        ours.mkdir()
        for name in ("layer10", "layer2", "layer1", "norm"):
            np.save(ours / f"{name}.npy", np.ones((2, 3), np.float32))
        (ours / "notes.txt").write_text("")
        tensors = {
            "layer1": np.ones((2, 3)),
            "layer2": np.ones((3, 2)),
            "layer10": np.full((2, 3), 1.5),
        }
        save(theirs, tensors | {"extra": np.ones(1)})
        found = self.gate(ours, theirs, code=1)
        verdicts = [(line["name"], line["verdict"]) for line in found["tensors"]]
        self.assertEqual(
            verdicts,
            [("layer1", "pass"), ("layer2", "fail"), ("layer10", "fail"), ("norm", "fail")],
        )
        self.assertEqual((found["first_failure"], len(found["not_compared"])), ("layer2", 2))

        save(theirs, {f"blk.{name[5:]}.out": values for name, values in tensors.items()})
        self.assertIn("nothing to compare", self.gate(ours, theirs, code=2))
        rules = [
            {"match": "layer10", "atol": 0.5},
            {"match": "layer1", "exact": True},
            {"match": "*", "skip": True},
        ]
        path = self.scratch / "rules.json"
        path.write_text(json.dumps({"names": {"layer*": "blk.*.out"}, "rules": rules}))
        self.assertEqual(len(self.gate(ours, theirs, "--rules", path)["tensors"]), 2)
        path.write_text('{"rules": [{"match": "*", "tol": 1}]}')
        self.assertIn("rule 1: tol", self.gate(ours, theirs, "--rules", path, code=2))


class Batch(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.scratch / "my asr.py").write_text(PROGRAM)
        self.inputs = [self.scratch / "a; touch {batch}", self.scratch / "b c"]
        for path, text in zip(self.inputs, ("3 4 0 0", "1")):
            path.write_text(text)
        (self.scratch / "list").write_text(f"# clips\r\n{self.inputs[0]}\r\n\r\n{self.inputs[1]}")

    def gate(self, *options, code=0, source=None):
        program = shlex.join([sys.executable, str(self.scratch / "my asr.py")])
        words = ["--single", program + " {input}", "--batched", program + " {list} --batch={batch}"]
        words += ["--dump-env", "DUMP", "--dump-name", "enc", "--batch", "2"]
        words += source or ("--list", self.scratch / "list")
        said = self.execute(
            "env", "FAULT=leak", KERNELPROOF, "gate", "batch", *words, *options, code=code
        )
        return " ".join(said.split())

    def test_each_utterance_gets_a_line_and_a_leak_is_caught(self):
        self.assertIn("enc.b0 pass 4 2.5 0 0", self.gate("--unset", "FAULT"))
        self.assertRegex(self.gate(code=1), "enc.b0 pass.*enc.b1 FAIL 1 1 1 0.25")
        self.gate("--atol", "0.25", source=("--input", self.inputs[1]))
        self.inputs[0].write_text("-inf 1")
        self.assertIn("not finite", self.gate("--unset", "FAULT", code=1))

    def test_a_program_that_fails_hangs_or_leaves_no_dump_is_reported_with_its_last_words(self):
        for fault, part in (
            ("exit", "exited with status 7"),
            ("hang", "hung"),
            ("short", "left no enc.b1.f32"),
        ):
            limit = "2" if fault == "hang" else "60"
            said = self.gate("--env", f"FAULT={fault}", "--timeout", limit, code=1)
            self.assertRegex(said, part + r".*\| last words")


class RealFiles(ProgramTest):
    def test_every_tensor_of_the_real_gguf_files_has_its_expected_hash(self):
        folder, out = self.shared_data("gguf"), self.scratch / "values.f32"
        rows = list(
            csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
        )
        self.assertTrue(rows)
        for row in rows:
            tensor = f"{row['tensor']}:{row['type']}"
            self.execute(
                KERNELPROOF,
                "gate",
                "quant",
                folder / row["file"],
                "--tensor",
                tensor,
                "--dump",
                out,
            )
            self.assertEqual(
                hashlib.sha256(out.read_bytes()).hexdigest(), row["sha256_of_f32"], tensor
            )
