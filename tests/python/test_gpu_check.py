"""The GPU bundle's script, over a folder that is laid out as the bundle is."""

import shutil
import tarfile

from support import KERNELPROOF, ROOT, ProgramTest


class GpuCheck(ProgramTest):
    def check(self, program, device_tests, *environment):
        if not (KERNELPROOF.parent / device_tests).exists():
            self.skipTest("built without CUDA")
        programs = self.scratch / "the bundle" / "bin"
        programs.mkdir(parents=True)
        shutil.copy(ROOT / "ci" / "gpu-check", programs.parent / "check")
        (programs / "kernelproof").symlink_to(KERNELPROOF.parent / program)
        (programs / "kernelproof-device-tests").symlink_to(KERNELPROOF.parent / device_tests)
        self.execute("env", *environment, programs.parent / "check", self.scratch / "out", code=1)
        with tarfile.open(self.scratch / "out" / "review-bundles.tar.gz") as archive:
            return (self.scratch / "out" / "check.log").read_text(), archive.getnames()

    def test_it_goes_on_after_each_failure(self):
        log, _ = self.check("kernelproof", "kernelproof-device-tests", "CUDA_VISIBLE_DEVICES=")
        self.assertIn("device-tests: FAILED", log)
        self.assertIn("cold: FAILED with exit code 3", log)

    def test_it_keeps_finished_cases_when_time_runs_out(self):
        log, names = self.check(
            "kernelproof-cuda-model",
            "kernelproof-device-tests-model",
            "KERNELPROOF_CHECK_SECONDS=25",
        )
        self.assertIn("device-tests: ok", log)
        self.assertIn("full: STOPPED", log)
        self.assertIn("cold: LEFT OUT", log)
        self.assertIn("review/full-unfinished/run.json", names)
