import json
import sys
from pathlib import Path

import h5py
import numpy as np
from support import ROOT, ProgramTest, manifest_of

COMPARE = Path("/usr/share/benchmark/compare.py")
RECOMPUTE = ROOT / "examples" / "recompute.py"


class StoredRun(ProgramTest):
    def test_numpy_recomputes_errors_and_percentiles_and_notices_a_wrong_output(self):
        run = self.measure("run", "--case", "row-7x781", "--case", "dag-8-ragged", "--rounds", "8")
        self.assertIn("dag-8-ragged/dag_graph", self.execute(sys.executable, RECOMPUTE, run))
        with h5py.File(run / "tensors" / "row-7x781.h5", "r+") as tensors:
            tensors["1/fused_graph/output"][3, 5] += 1e-3
        self.execute(sys.executable, RECOMPUTE, run, code=1)

    def test_the_manifest_lists_every_file_with_its_hash(self):
        run = self.measure("run", "--case", "row-1x8")
        self.assertEqual(json.loads((run / "manifest.json").read_text()), manifest_of(run))

    def test_google_benchmarks_compare_script_runs_its_u_test(self):
        if not COMPARE.exists():
            self.skipTest("Google Benchmark's compare.py is not installed")
        files = [self.measure(name, "--case", "row-1x8") / "benchmark.json" for name in "ab"]
        report = self.execute(sys.executable, COMPARE, "--no-color", "benchmarks", *files)
        self.assertRegex(report, r"row-1x8/fused_graph_pvalue .* U Test, Repetitions: 21 vs 21")

    def test_files_written_by_numpy_and_h5py_are_read_exactly(self):
        values = np.random.default_rng(0).normal(size=(2, 3, 5)).astype(np.float16)
        np.save(self.scratch / "half.npy", values)
        np.save(self.scratch / "swapped.npy", np.asfortranarray(values.astype(">f8")))
        with h5py.File(self.scratch / "packed.h5", "w") as file:
            file.create_dataset("a/b", data=values, compression="gzip")
        for name in ("half.npy", "swapped.npy", "packed.h5"):
            run = self.measure(f"run-{name}", "--input", self.scratch / name, "--rounds", "1")
            with h5py.File(run / "tensors" / f"row-{Path(name).stem}.h5") as tensors:
                np.testing.assert_array_equal(tensors["0/input"][:], values.reshape(6, 5))
