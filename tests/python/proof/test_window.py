"""Holds the window network against the NumPy example, which shares no code with it."""

import json
import os
import sys

import h5py
import numpy as np
from support import KERNELPROOF, ROOT, ProgramTest

sys.path.insert(0, str(ROOT / "examples"))
import window_capture as example  # noqa: E402

os.environ["KERNELPROOF_VULKAN_VALIDATE"] = "1"


class Window(ProgramTest):
    def setUp(self):
        super().setUp()
        if "vulkan" not in self.execute(KERNELPROOF, "--version"):
            self.skipTest("built without Vulkan")
        self.model, self.capture = self.scratch / "model.safetensors", self.scratch / "capture.h5"
        example.main(self.model, self.capture, "32", "64")

    def gate(self, *options, code=0):
        files = ("--model", self.model, "--capture", self.capture)
        return self.execute(
            KERNELPROOF,
            "gate",
            "layers",
            "--device",
            "vulkan",
            "--variant",
            "staged",
            *files,
            *options,
            code=code,
        )

    def test_the_reference_gives_numpys_bits(self):
        options = ("--case", "window-64x32", "--variant", "staged", "--rounds", "1", "--batch", "1")
        self.execute(
            KERNELPROOF, "run", "--device", "vulkan", "--out", self.scratch / "run", *options
        )
        with h5py.File(self.scratch / "run" / "tensors" / "window-64x32.h5") as file:
            model = {name: file[name][:] for name in example.make_model(0)}
            outputs = example.forward(model, file["0/enc0.input"][:])
            # The reference's outputs are stored as the inputs of the layers that run alone.
            for name, given in [
                ("enc0.merged", "enc1.input"),
                ("enc4.full", "dec4.skip"),
                ("dec1.full", "dec0.input"),
            ]:
                np.testing.assert_array_equal(outputs[name].astype(np.float16), file["0"][given][:])
            error = np.abs(outputs["dec0.head"] - file["0/staged_graph/dec0.head"][:]).max()
            self.assertLess(error, 0.002 * np.abs(outputs["dec0.head"]).max())

    def test_numpys_model_and_capture_pass_alone_and_chained(self):
        for options in ((), ("--chain",)):
            found = json.loads(self.gate("--json", *options))
            self.assertEqual((found["case"], len(found["tensors"])), ("window-32x64", 16))
            self.assertGreater(min(line["psnr_db"] for line in found["tensors"]), 65)

    def test_a_bad_expected_output_is_named_and_never_passes(self):
        with h5py.File(self.capture, "r+") as file:
            del file["enc1.full"], file["enc2.full"]
            file["enc2.full"] = np.ones((3, 3, 64), np.float16)
            file["enc3.full"][...] = 0
            file["enc4.full"][0, 1, 2] = np.nan
        said = " ".join(self.gate("enc1", "enc2", "enc3", "enc4", code=1).split())
        for part in (
            "enc1.full: it is missing",
            "enc2.full: its shape",
            "enc3.full: the reference is all zeros",
            "enc4.full: element 130 at [0, 1, 2]",
        ):
            self.assertIn(part, said)
        self.assertIn("enc1.full is missing", self.gate("dec1", code=2))

    def test_a_bad_model_is_named(self):
        model = example.make_model(0)
        for change, code, part in [
            (
                {"enc1.q.weight": np.ones((64, 32), np.float16)},
                2,
                "enc1.q.weight: its shape is 64x32",
            ),
            ({"enc1.gain1": np.full(64, 1e6, np.float32)}, 2, "not finite in fp16"),
            ({"enc1.gain2": np.full(64, 6e4, np.float16)}, 1, "The first layer that fails is enc1"),
        ]:
            example.save(self.model, model | change)
            self.assertIn(part, self.gate("enc1", code=code))
        del model["enc1.table"]
        example.save(self.model, model)
        self.assertIn("enc1.table is missing", self.gate("enc1", code=2))
