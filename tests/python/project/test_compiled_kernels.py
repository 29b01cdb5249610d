"""Checks what nvcc makes of the kernels, which the host model cannot see."""

import json
import re
import shlex
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import KERNELPROOF

COMMANDS = KERNELPROOF.parents[1] / "compile_commands.json"

FAULTY = """
extern "C" __global__ void stale(const float* in, float* out, long n) {
  out[threadIdx.x] = __ldg(in + n);
  __syncthreads();
  out[n + threadIdx.x] = __ldg(out + n - threadIdx.x);
}
extern "C" __global__ void spilling(float* out, int n) {
  float values[64];
  for (int i = 0; i < n; ++i) values[i % 64] = out[i];
  *out = values[n];
}
"""


def compile_cuda(entry, source=None):
    """Compiles as the build does, for two architectures. Gives ptxas's report, and the PTX."""
    words = [word for word in shlex.split(entry["command"]) if "-generate-code" not in word]
    words += [f"--generate-code=arch=compute_{sm},code=sm_{sm}" for sm in (80, 90)]
    at = words.index("-c")
    words[at : at + 2] = ["-fatbin", str(source or entry["file"])]
    with tempfile.TemporaryDirectory() as folder:
        words[words.index("-o") + 1] = f"{folder}/kernels.fatbin"
        words += ["-Xptxas=-v", "--keep", f"--keep-dir={folder}"]
        done = subprocess.run(words, cwd=entry["directory"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        ptx = "".join(path.read_text() for path in Path(folder).glob("*.ptx"))
    return done.stderr, re.findall(r"\.entry (\w+)(.*?)^}", ptx, re.DOTALL | re.MULTILINE)


def local_memory_users(report):
    found = re.findall(r"properties for (\w+)\s+(\d+) bytes stack frame, (\d+) bytes spill", report)
    assert found
    return {name for name, stack, spilled in found if int(stack) or int(spilled)}


def pointer_sources(body):
    """For each register, the parameters from which it may come by pointer arithmetic.

    An index is multiplied or shifted before it is added, which ends its trail.
    """
    sources = {}
    for registers, name, offset in re.findall(
        r"ld\.param\.(?:v2\.)?[ub]64\s+([^\[]+)\[([%\w]+)\+?(\d*)\]", body
    ):
        for i, register in enumerate(re.findall(r"%\w+", registers)):
            sources.setdefault(register, set()).add((name, int(offset or 0) + 8 * i))
    flows = []
    for operation, target, operands in re.findall(
        r"\b(add|sub|mov|cvta|selp|mad)\.[\w.]+\s+(%rd\d+),([^;]+);", body
    ):
        operands = operands.split(",")[-1] if operation == "mad" else operands
        flows += [(source, target) for source in re.findall(r"%rd\d+", operands)]
    changed = True
    while changed:
        changed = False
        for source, target in flows:
            added = sources.get(source, set()) - sources.setdefault(target, set())
            sources[target] |= added
            changed |= bool(added)
    return sources


def stale_loads(body):
    """The parameters through which a kernel both writes and loads non-coherently."""
    sources = pointer_sources(body)

    def reached(instruction):
        registers = re.findall(rf"\b{instruction}[\w.:]*\s[^;\[]*\[(%rd\d+)", body)
        assert all(sources.get(register) for register in registers), "an address is untraced"
        return set().union(*(sources[register] for register in registers))

    return reached(r"ld\.global[\w.:]*\.nc") & reached(r"(?:st|atom|red)\.(?!shared|local|param)")


class CompiledKernels(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        entries = json.loads(COMMANDS.read_text())
        cls.entries = [entry for entry in entries if " -x cu " in entry["command"]]
        if not cls.entries:
            raise unittest.SkipTest("built without CUDA")
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(compile_cuda, cls.entries))
        cls.report = "".join(report for report, _ in results)
        cls.kernels = [kernel for _, kernels in results for kernel in kernels]

    def matching(self, pattern):
        found = [(name, body) for name, body in self.kernels if re.search(pattern, name)]
        self.assertTrue(found, pattern)
        return found

    def test_no_kernel_spills_or_uses_local_memory(self):
        self.assertEqual(local_memory_users(self.report), set())

    def test_every_kernel_that_streams_moves_128_bits_at_a_time(self):
        vector = r"\.global[\w.:]*\.(v4\.[fbu]32|v2\.[bu]64)"
        writers = ("fused_in_registers", "fused_any_width", "fused_split", "fused_in_cluster")
        writers += ("stagedIL.*StageE[13]", "tiles_separateILb.ELi2E", "tiles_phased")
        writers += ("tiles_dataflow", "copy_words", "dequantize_q4_k", "encoder_linear")
        for pattern in (*writers, "stagedI", "tiles_separateILb.ELi0E", "fused_layer"):
            for name, body in self.matching(pattern):
                self.assertRegex(body, "ld" + vector, name)
                if pattern in writers:
                    self.assertRegex(body, "st" + vector, name)

    def test_no_kernel_loads_non_coherently_what_it_writes(self):
        self.assertTrue(any(".nc." in body for _, body in self.matching("tiles_dataflow")))
        for name, body in self.kernels:
            with self.subTest(name):
                self.assertEqual(stale_loads(body), set())

    def test_tasks_signal_with_device_scope_and_only_traced_builds_read_the_sm(self):
        for name, body in self.matching("tiles_dataflow|tiles_phased"):
            self.assertIn("atom.acq_rel.gpu", body)
            self.assertIn("ld.acquire.gpu", body)
            self.assertEqual("%smid" in body, "ILb1E" in name)

    def test_flags_are_written_and_read_with_the_order_and_the_scope_that_they_need(self):
        for name, body in self.matching("tiles_dataflow"):
            self.assertIn("st.release.gpu", body, name)
        for name, body in self.matching("5blockE"):
            loads = re.findall(r"ld\.(?!param)([\w.]+)", body)
            self.assertEqual(set(loads), {"relaxed.sys.s32"}, name)

    def on_sm_90(self, pattern, instruction):
        """Each such kernel is compiled twice, and only sm_90 has the instruction."""
        bodies = [body for _, body in self.matching(pattern)]
        having = [body for body in bodies if instruction in body]
        self.assertEqual(2 * len(having), len(bodies), pattern)
        return having

    def test_a_kernel_that_starts_early_reads_only_its_input_before_it_waits(self):
        self.on_sm_90("tiles_separate", "griddepcontrol.launch_dependents")
        for body in self.on_sm_90("tiles_separateILb.ELi[12]E", "griddepcontrol.wait"):
            before = body[: body.index("griddepcontrol.wait")]
            self.assertNotRegex(before, r"\b(st|atom)\.|\bld\.(?!param|global\.nc)")

    def test_a_cluster_reaches_its_neighbours_between_two_barriers(self):
        for body in self.on_sm_90("fused_in_cluster", "mapa."):
            steps = re.findall(r"cluster\.(arrive\.release|wait\.acquire)|mapa\.", body)
            order = "".join(step[:1] or "m" for step in steps)
            self.assertRegex(order, "^awm+aw$")

    def test_the_networks_use_tensor_cores_and_weights_come_128_bits_at_a_time(self):
        for name, body in self.matching("terms_convolve"):
            self.assertRegex(body, r"wmma\.mma[\w.]*bf16", name)
        for name, body in self.matching("fused_layer|window_linear"):
            self.assertEqual(
                set(re.findall(r"wmma\.load\.b[\w.]*?\.(shared|global)", body)), {"shared"}, name
            )

    def test_launch_bounds_allow_the_threads_that_a_row_is_given(self):
        for name, body in self.matching("fused_in_registers|fused_any_width|fused_in_cluster"):
            threads = int((re.findall(r"Li(\d+)E", name) or [1024])[0])
            self.assertGreaterEqual(int(re.search(r"\.maxntid (\d+)", body)[1]), threads, name)

    def test_the_checks_catch_a_stale_load_and_a_spill(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "faulty.cu"
            source.write_text(FAULTY)
            report, kernels = compile_cuda(self.entries[0], source)
        self.assertEqual(local_memory_users(report), {"spilling"})
        self.assertEqual(stale_loads(dict(kernels)["stale"]), {("stale_param_1", 0)})
