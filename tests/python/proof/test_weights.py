"""`gate quant` on a model with tensors of several types."""

import json
import struct

from support import BIN, KERNELPROOF, ProgramTest

Q8_0, IQ2_XXS, I32 = 8, 16, 26


class Weights(ProgramTest):
    def gate(self, types, *options, code=0):
        header = struct.pack("<4sIQQ", b"GGUF", 3, len(types), 0)
        for i, kind in enumerate(types):
            header += struct.pack("<Q2sIQIQ", 2, b"w%d" % i, 1, 256, kind, 1024 * i)
        model = self.scratch / "model.gguf"
        model.write_bytes(header + bytes(-len(header) % 32 + 1024 * len(types)))
        ggml = ("--ggml", BIN / "libfake_ggml.so")
        return self.execute(KERNELPROOF, "gate", "quant", model, *ggml, *options, code=code)

    def test_a_quantized_tensor_that_was_not_read_is_no_pass(self):
        for unread in (IQ2_XXS, 77):
            self.assertIn("w1: its type", self.gate([Q8_0, unread], code=2))
            self.gate([Q8_0, unread], "--tensor", "w0", "--tensor", "w1", code=2)
            self.gate([Q8_0, unread], "--tensor", "w0")

    def test_integers_need_no_dequantizer(self):
        tensors = json.loads(self.gate([Q8_0, I32], "--json"))["tensors"]
        self.assertEqual([tensor["verdict"] for tensor in tensors], ["pass", "plain"])
