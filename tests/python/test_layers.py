"""Fails on an include that runs against the layers of docs/architecture.md."""

import re
import unittest

from support import ROOT

# From the bottom up. The public headers stand below all of them.
CMAKE_LISTS = (ROOT / "CMakeLists.txt").read_text()
LAYERS = ["include", *re.search(r"set\(kernelproof_layers (.*)\)", CMAKE_LISTS)[1].split()]
DEVICE_LIBRARY = re.compile(r"(kernelproof/)?(cuda|cudnn|cupti|nvml|nvtx|vulkan|oneapi|dnnl)")


def wrong_includes(layer, code):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "tests", "examples", ".."}
    forbidden |= {"analysis"} if layer in ("bench", "kernels") else set()
    forbidden |= {"bench", "store", "trace"} if layer == "kernels" else set()
    has_devices = layer in ("include", "bench", "kernels")
    return [
        name
        for name in re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', code, re.MULTILINE)
        if name.split("/")[0] in forbidden or (not has_devices and DEVICE_LIBRARY.match(name))
    ]


class Layers(unittest.TestCase):
    def test_each_layer_includes_only_those_below_it(self):
        for layer in LAYERS:
            files = [path for path in (ROOT / layer).rglob("*") if path.is_file()]
            self.assertTrue(files, layer)
            for path in files:
                self.assertEqual(wrong_includes(layer, path.read_text()), [], path)

    def test_a_wrong_include_is_found(self):
        for layer, name in [
            ("core", '"store/hdf5.hpp"'),
            ("core", '"../store/hdf5.hpp"'),
            ("bench", "<analysis/summary.hpp>"),
            ("reference", '"kernels/softmax/buffers.hpp"'),
            ("analysis", "<cuda_runtime.h>"),
            ("include", '"core/json.hpp"'),
        ]:
            code = f'#include <vector>\n#  include {name}\n#include "{layer}/own.hpp"\n'
            self.assertEqual(wrong_includes(layer, code), [name[1:-1]])
