"""run --shard and merge."""

import json
import shutil

import h5py
from support import BIN, KERNELPROOF, ProgramTest, edit_json, reseal

CASES = ["row-1x8", "row-600x1024", "dag-1-balanced", "row-2x8", "row-601x1024", "row-3x8"]
SHORT = ("--rounds", "2", "--batch", "1", "--variant", "fused", "--variant", "dag")


class Shards(ProgramTest):
    def shard(self, index, count=2, *options, name=None, cases=CASES):
        words = [f"--case={case}" for case in cases] + ["--shard", f"{index}/{count}"]
        return self.measure(name or f"shard-{index}", *SHORT, *words, *options)

    def merge(self, *shards, code=0):
        out = self.scratch / "merged"
        shutil.rmtree(out, ignore_errors=True)
        said = self.execute(KERNELPROOF, "merge", *shards, "--out", out, code=code)
        self.assertEqual(out.exists(), code == 0)
        return out if code == 0 else said

    def test_shares_are_balanced_and_merge_into_a_run_that_verifies(self):
        shards = [self.shard(index, 2, "--label", f"node=n{index}") for index in range(2)]
        for shard in shards:
            names = [path.stem for path in (shard / "cases").iterdir()]
            self.assertEqual((len(names), sum("x1024" in name for name in names)), (3, 1))
            self.execute(KERNELPROOF, "verify", "--strict", shard)
        merged = self.merge(*reversed(shards))
        self.execute(KERNELPROOF, "verify", "--strict", merged)
        summary = json.loads((merged / "summary.json").read_text())
        self.assertEqual((list(summary["cases"]), summary["labels"]), (CASES, {"node": "n0 n1"}))
        for shard in shards:
            for name, case in json.loads((shard / "summary.json").read_text())["cases"].items():
                self.assertEqual(summary["cases"][name], case)

        merged = self.merge(shards[0], self.export(shards[1], "review"))
        found = json.loads(self.execute(KERNELPROOF, "verify", "--json", merged))
        self.assertEqual(found["omitted_files"], 3)

    def test_a_shard_may_be_empty(self):
        shards = [self.shard(index, 3, cases=CASES[2:4]) for index in range(3)]
        self.execute(KERNELPROOF, "verify", "--strict", self.merge(*shards))

    def test_what_is_not_one_whole_sweep_is_refused_by_name(self):
        first, second = self.shard(0), self.shard(1)
        other_binary = self.scratch / "other-binary"
        words = [*SHORT, *(f"--case={case}" for case in CASES), "--shard=1/2", "--device=cpu"]
        self.execute(BIN / "kernelproof-planted", "run", *words, "--out", other_binary)
        for others, pattern in [
            ([], "gap.* 1/2"),
            ([second, shutil.copytree(second, self.scratch / "again")], "again overlap"),
            ([self.shard(1, 2, "--seed", "5", name="seeded")], "seeded.*seed 1 against 5"),
            ([self.shard(1, 3, name="third")], "third.*number of shards 2 against 3"),
            ([self.shard(1, name="fewer", cases=CASES[:3])], "fewer.*cases"),
            ([other_binary], "other-binary.*SHA-256"),
            ([self.measure("whole", "--case", "row-1x8")], "whole is no shard"),
        ]:
            self.assertRegex(self.merge(first, *others, code=2), pattern)

        with next((second / "tensors").iterdir()).open("ab") as file:
            file.write(b"!")
        self.assertRegex(self.merge(first, second, "--json", code=1), "shard-1: tensors/")
        (second / "manifest.json").unlink()
        self.assertRegex(self.merge(first, second, code=2), "shard-1.*--resume")

    def test_each_case_keeps_its_device_also_when_a_shard_resumes_on_another(self):
        first, second = self.shard(0), self.shard(1)
        kept, *lost = sorted((second / "cases").iterdir())
        with h5py.File(kept, "r+") as file:
            file["device"].attrs["name"] = "Another CPU"
        with edit_json(second / "run.json") as record:
            record["device"]["name"] = "Another CPU"
        reseal(second)
        for path in [*lost, second / "manifest.json"]:
            path.unlink()
        merged = self.merge(first, self.shard(1, 2, "--resume"))
        self.execute(KERNELPROOF, "verify", "--strict", merged)
        cases = json.loads((merged / "summary.json").read_text())["cases"]
        moved = [name for name, case in cases.items() if case["device"]["name"] == "Another CPU"]
        self.assertEqual(moved, [kept.stem])
        self.assertIn("Another CPU", self.execute(KERNELPROOF, "show", merged))
        self.assertIn("Another CPU", (merged / "report.html").read_text())

    def test_a_bad_share_is_refused(self):
        for share in ("2/2", "-1/2", "1", "0/0", "a/b", "0/1/2", ""):
            self.assertIn("--shard", self.execute(KERNELPROOF, "run", f"--shard={share}", code=2))
