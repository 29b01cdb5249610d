"""run --processes."""

import json
import os
from unittest import mock

import h5py
from support import BIN, KERNELPROOF, SMALL, SetTimes, Spoiling

PLANTED = BIN / "kernelproof-planted"


class Processes(Spoiling, SetTimes):
    def case(self, run):
        return json.loads((run / "summary.json").read_text())["cases"]["row-1x8"]

    def test_every_process_gives_all_its_rounds_and_the_run_verifies(self):
        run = self.measure("run", *SMALL, "--processes", 3, "--rounds", 7)
        self.assertEqual((self.case(run)["processes"], self.case(run)["rounds"]), (3, 21))
        self.verify(run)
        self.verify(self.export(run, "flat"))
        for claimed in (1, 7, 0):
            copy = self.copy(run)
            with h5py.File(copy / "cases" / "row-1x8.h5", "r+") as case:
                case.attrs["processes"] = claimed
            self.assert_caught(copy, "rounds" if claimed else "processes")

    def test_the_first_process_settles_how_many_rounds_each_has(self):
        run = self.measure("run", *SMALL, "--processes", 2, "--min-time", 0.05)
        self.assertGreaterEqual(self.case(run)["rounds"], 42)
        self.verify(run)

    def test_a_kernel_that_is_wrong_in_a_later_process_fails_with_its_evidence(self):
        run = self.scratch / "run"
        words = ("run", "--device", "cpu", *SMALL, "--variant", "later", "--processes", 3)
        with mock.patch.dict(os.environ, PLANTED_MARK=str(self.scratch / "mark")):
            text = self.execute(PLANTED, *words, "--out", run, code=1)
        self.assertIn("only process 2 of 3 is kept", text)
        self.assertEqual(self.case(run)["twins"]["later_graph"]["status"], "fail")
        self.execute(PLANTED, "verify", run)

    def test_resume_redoes_a_case_that_was_stopped_between_its_processes(self):
        options = (*SMALL, "--processes", 2)
        run = self.measure("run", *options)
        (run / "manifest.json").unlink()
        with h5py.File(run / "cases" / "row-1x8.h5", "r+") as case:
            case.attrs["processes"] = 1
        self.measure("run", *options, "--resume")
        self.assertEqual(self.case(run)["processes"], 2)

    def test_compare_takes_the_processes_as_samples_and_decides_a_small_change(self):
        source = self.measure("source", *SMALL, "--processes", 6)
        base, slow = self.with_times(source, "base", 1), self.with_times(source, "slow", 1.2)
        for paths in ((base, slow), (self.export(base, "review"), slow)):
            found = json.loads(self.execute(KERNELPROOF, "compare", *paths, "--json", code=1))
            self.assertEqual(found["sample_kind"], "process")
            self.assertEqual([row["new_samples"] for row in found["results"]], [6, 6])
            self.assertEqual(found["results"][1]["quantiles"]["median"]["verdict"], "regression")
