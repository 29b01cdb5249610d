"""The GPU bundle's script, over a folder that is laid out as the bundle is."""

import shutil
import tarfile

from support import KERNELPROOF, ROOT, ProgramTest


class GpuCheck(ProgramTest):
    def check(self, program, device_tests, environment, *stages, code=1):
        if not (KERNELPROOF.parent / device_tests).exists():
            self.skipTest("built without CUDA")
        programs = self.scratch / "the bundle" / "bin"
        programs.mkdir(parents=True)
        shutil.copy(ROOT / "ci/checks/gpu", programs.parent / "check")
        (programs / "kernelproof").symlink_to(KERNELPROOF.parent / program)
        (programs / "kernelproof-device-tests").symlink_to(KERNELPROOF.parent / device_tests)
        shutil.make_archive(programs.parent / "programs", "xztar", programs.parent, "bin")
        shutil.rmtree(programs)
        self.execute(
            "env", *environment, programs.parent / "check", self.scratch / "out", *stages, code=code
        )
        left = {path.name for path in (self.scratch / "out").rglob("*")}
        self.assertLessEqual(len(left), 8, left)
        self.assertEqual(left - {"performance.md"}, {"check.log", "review-bundles.tar.gz"})
        with tarfile.open(self.scratch / "out" / "review-bundles.tar.gz") as archive:
            return (self.scratch / "out" / "check.log").read_text(), archive.getnames()

    def test_it_goes_on_after_each_failure_and_needs_a_vulkan_device(self):
        hidden = ["CUDA_VISIBLE_DEVICES=", "VK_ICD_FILENAMES=/dev/null"]
        log, _ = self.check("kernelproof", "kernelproof-device-tests", hidden)
        self.assertIn("device-tests: FAILED", log)
        self.assertIn("quick: FAILED with exit code 3", log)
        self.assertIn("vulkan: FAILED with exit code 3", log)

    def test_it_runs_the_named_stages_and_keeps_finished_cases_when_time_runs_out(self):
        programs = ("kernelproof-cuda-model", "kernelproof-device-tests-model")
        log, names = self.check(*programs, ["KERNELPROOF_CHECK_SECONDS=22"], "first", "layers")
        self.assertIn("timer: ok", log)
        self.assertIn("quick: STOPPED", log)
        self.assertIn("layers: LEFT OUT", log)
        self.assertNotIn("== full", log)
        self.assertIn("review/quick-unfinished/run.json", names)

    def test_a_finished_run_is_only_in_the_archive_and_verifies_from_there(self):
        # The device tests need a GPU, so a program that always succeeds stands in for them.
        self.check("kernelproof", shutil.which("true"), [], "cpu", "first", code=0)
        self.execute("tar", "-xf", self.scratch / "out/review-bundles.tar.gz", "-C", self.scratch)
        self.execute(KERNELPROOF, "verify", self.scratch / "review/quick")
