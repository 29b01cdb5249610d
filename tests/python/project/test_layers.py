"""Holds the source to the rules of docs/architecture.md."""

import re
import unittest
from collections import Counter

from support import ROOT

# From the bottom up. The public headers stand below all of them.
CMAKE_LISTS = (ROOT / "CMakeLists.txt").read_text()
LAYERS = ["include", *re.search(r"set\(kernelproof_layers (.*)\)", CMAKE_LISTS)[1].split()]
DEVICE_LIBRARY = re.compile(r"(kernelproof/)?(cuda|cudnn|cupti|nvml|nvtx|vulkan|oneapi|dnnl)")


def wrong_includes(layer, code):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "tests", "examples", ".."}
    forbidden |= {"analysis"} if layer in ("bench", "kernels") else set()
    forbidden |= {"bench", "store", "trace"} if layer == "kernels" else set()
    forbidden |= {"kernels"} if layer in ("driver", "cli") else set()
    forbidden |= {"bench"} if layer == "cli" else set()
    has_devices = layer in ("include", "bench", "kernels")
    return [
        name
        for name in re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', code, re.MULTILINE)
        if name.split("/")[0] in forbidden or (not has_devices and DEVICE_LIBRARY.match(name))
    ]


def sources(*layers):
    """The code, without the CMakeLists.txt that list its folders."""
    paths = (path for layer in layers for path in (ROOT / layer).rglob("*") if path.is_file())
    return {path.relative_to(ROOT): path.read_text() for path in paths if path.suffix != ".txt"}


def without_comments(code):
    return re.sub(r"//.*|^#include.*", "", code, flags=re.MULTILINE)


def workload_names(code):
    """A task has a label called "row", so that word counts only where it is compared."""
    pattern = (
        r'(?i)softmax|"(?:dag|phased|fused|staged|window|terms|encoder)"|[=!]= "row"|_last_[ab]'
    )
    return re.findall(pattern, without_comments(code))


def searched_sentences(code):
    sentence = r"(?:reason|message|warning|note|what\(\))"
    pattern = rf"{sentence}\.(?:find|starts_with|ends_with)\(|split\([\w.]*{sentence}\b"
    return re.findall(pattern + rf'|{sentence} [=!]= "[^"]', without_comments(code))


def foreign_includes(workload, code):
    problem = {"dequant": "quant"}.get(workload, workload)
    own = (f"kernels/{workload}/", "kernels/common/", f"reference/{problem}/")
    names = re.findall(r'^#include "(.*/.*)"', code, re.MULTILINE)
    return [name for name in names if not name.startswith(own)]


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
            ("bench", '"driver/plan.hpp"'),
            ("driver", '"kernels/softmax/buffers.hpp"'),
            ("cli", '"bench/devices/backends.hpp"'),
            ("include", '"core/json.hpp"'),
        ]:
            code = f'#include <vector>\n#  include {name}\n#include "{layer}/own.hpp"\n'
            self.assertEqual(wrong_includes(layer, code), [name[1:-1]])

    def test_generic_code_knows_no_workload(self):
        for path, code in sources("core", "store", "trace", "analysis", "bench", "driver").items():
            if not {"softmax", "flat", "window"} & set(path.parent.parts):
                self.assertEqual(workload_names(code), [], path)
        self.assertEqual(workload_names('if (variant == "dag") {  // softmax'), ['"dag"'])

    def test_no_code_branches_on_a_sentence(self):
        for path, code in sources(*LAYERS).items():
            self.assertEqual(searched_sentences(code), [], path)
        for code in ("a.reason.ends_with(b)", "split(twin.reason, ';')", 'note == "slow"'):
            self.assertTrue(searched_sentences(code), code)

    def test_a_workload_includes_only_its_own_problem(self):
        for path, code in sources("kernels").items():
            self.assertEqual(foreign_includes(path.parts[1], code), [], path)
        self.assertTrue(foreign_includes("window", '#include "reference/softmax/rows.hpp"'))

    def test_only_the_driver_starts_a_measurement_or_a_program(self):
        for path, code in sources("cli").items():
            self.assertNotRegex(code, r"run_program|RunningProgram|Executor|write_case_file", path)

    def test_the_command_line_decides_no_outcome(self):
        for path, code in sources("cli").items():
            self.assertNotRegex(
                code, r"Severity::(failure|unavailable)|[^<]Severity\(|return [123];", path
            )

    def test_no_two_headers_define_one_type(self):
        """The linker would keep the inline functions of one for both, and say nothing."""
        types = Counter(
            (namespace, name)
            for path, code in sources(*LAYERS).items()
            if path.suffix == ".hpp"
            for namespace in re.findall(r"^namespace ([\w:]+) \{", code, re.MULTILINE)[:1]
            for name in re.findall(
                r"^(?:struct|class|enum class) (\w+)[^;<\n]*\{", code, re.MULTILINE
            )
        )
        self.assertEqual(types.most_common(1)[0][1], 1, types.most_common(1))

    def test_no_folder_is_a_pile(self):
        folders = Counter(path.parent for path in sources(*LAYERS) if path.suffix == ".cpp")
        self.assertLessEqual(max(folders.values()), 16, folders.most_common(1))
