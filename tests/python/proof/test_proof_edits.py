"""Edits that would make a run claim more than it proved, with and without a new manifest."""

import json

import h5py
from support import BIN, KERNELPROOF, ROOT, Spoiling, edit_json, reseal

CASE = "row-3x40"
OLD_RUN = ROOT / "tests" / "fixtures" / "run-v1"


def set_in_both(folder, change):
    """summary.json repeats the head of run.json, so a forger would edit it too."""
    for name in ("run.json", "summary.json"):
        with edit_json(folder / name) as document:
            change(document)


class Edits(Spoiling):
    def setUp(self):
        super().setUp()
        self.source = self.measure("run", "--case", CASE, "--rounds", "6", "--batch", "2")

    def edit_case(self, source, edit):
        copy = self.copy(source)
        with h5py.File(copy / "cases" / f"{CASE}.h5", "r+") as file:
            edit(file)
        return copy

    def test_settings_or_a_device_that_no_case_had_are_caught_in_new_and_old_runs(self):
        edits = [
            ("settings", "batch", 7, "the batch is 7"),
            ("settings", "batch", 0, "settings are not those"),
            ("settings", "cache", "cold", "the cache is cold"),
            ("settings", "seed", -1, "--seed -1: expected"),
            ("settings", "threads", 77, "threads is 77"),
            ("settings", "variants", ["fused"], "do not include"),
            ("device", "name", "NVIDIA H100", "no case ran on"),
            ("device", "cache_bytes", 1, "no case ran on"),
            ("device", "software", True, "no case ran on"),
        ]
        for source in (self.source, OLD_RUN):
            for part, key, value, cause in edits:
                with self.subTest(source=source.name, key=key, value=value):
                    copy = self.copy(source)
                    set_in_both(copy, lambda run, p=part, k=key, v=value: run[p].update({k: v}))
                    self.assert_caught(copy, cause)

    def test_a_stored_error_that_is_not_the_recomputed_one_is_caught(self):
        for source in (self.source, OLD_RUN):
            for key in ("max_error", "tolerance_used"):
                for factor in (0, 0.9, 1.1):
                    with self.subTest(source=source.name, key=key, factor=factor):

                        def edit(file, key=key, factor=factor):
                            gate = file["gates/fused_graph/1/reference"].attrs
                            gate.modify(key, factor * gate[key])

                        self.assert_caught(self.edit_case(source, edit), "are on record")

    def test_each_edit_of_the_proof_is_caught(self):
        edits = [
            (lambda f: f.pop("proof"), "record of the proof is missing"),
            (lambda f: f["proof/tolerances/output"].attrs.modify("relative", 0), "tolerance of"),
            (lambda f: f["proof/tolerances"].pop("output"), "tolerance of"),
            (lambda f: f["proof"].pop("new_input_sha256"), "no new input"),
            (lambda f: f["twins/fused_graph"].attrs.modify("checked_calls", 999), "do not fit"),
            (lambda f: f["twins"].pop("fused_graph"), "does not list"),
            (lambda f: f["problem"].attrs.modify("bytes", 10**9), "name specifies"),
        ]
        for edit, cause in edits:
            with self.subTest(cause):
                self.assert_caught(self.edit_case(self.source, edit), cause)
        for edit in (lambda case: case.pop("proof"), lambda case: case["proof"].pop("weak")):
            copy = self.copy(self.source)
            with edit_json(copy / "summary.json") as summary:
                edit(summary["cases"][CASE])
            self.assert_caught(copy, "is missing")

    def test_a_failed_variant_cannot_be_relabelled_unavailable(self):
        run = self.scratch / "wrong"
        options = ("--case", CASE, "--variant", "fused", "--variant", "wrong", "--out", run)
        self.execute(BIN / "kernelproof-planted", "run", "--device", "cpu", *options, code=1)

        def relabel(file, hide):
            file.attrs["status"] = "pass"
            for twin in ("wrong_stream", "wrong_graph"):
                file["twins"][twin].attrs["status"] = "unavailable"
                hide(file["gates"], twin)

        def call_passed(gates, twin):
            for gate in gates[twin]["0"].values():
                gate.attrs.modify("passed", True)

        for hide, cause in [
            (lambda gates, twin: None, "is called unavailable, but its gate reference failed"),
            (lambda gates, twin: gates.pop(twin), "results of its gates are missing"),
            (call_passed, "wrong_stream, fixture 0, gate reference"),
        ]:
            with self.subTest(cause):
                self.assert_caught(self.edit_case(run, lambda f, h=hide: relabel(f, h)), cause)

    def test_a_flat_case_renamed_to_another_size_is_caught(self):
        flat = self.export(self.source, "flat")
        for name in ("row-4x40", "row-3x4000", "dag-3-balanced"):
            copy = self.copy(flat)
            (copy / "bench" / CASE).rename(copy / "bench" / name)
            self.assert_caught(copy, f"its folder is named {name}")
        (copy / "bench" / name).rename(copy / "bench" / "mine")
        reseal(copy)
        self.verify(copy)

    def test_every_reader_notices_a_file_that_does_not_match_the_manifest(self):
        digest = self.verify(self.source)["digest"]
        copy = self.copy(self.source)
        with edit_json(copy / "run.json") as record:
            record["labels"]["gpu"] = "H100"
        page = self.scratch / "page.html"
        for command in (["show"], ["history"], ["compare", self.source], ["report", "--out", page]):
            text = " ".join(self.execute(KERNELPROOF, *command, copy, code=1).split())
            self.assertRegex(text, r"do not match the manifest, .*`verify`: \S*run.json")
            self.assertNotIn(digest, text)
        shown = json.loads(self.execute(KERNELPROOF, "show", copy, "--json", code=1))
        self.assertEqual((shown["digest"], shown["changed_files"]), (None, ["run.json"]))
        flat = self.export(self.source, "flat")
        with (flat / "bench" / CASE / "samples.jsonl").open("a") as samples:
            samples.write("\n")
        for folder in (flat, flat / "bench" / CASE):
            self.assertIn(
                "do not match the manifest", self.execute(KERNELPROOF, "show", folder, code=1)
            )

    def test_the_reviewer_is_first_told_what_was_proved(self):
        openings = {
            "show": r"^proved +right outputs from \d twins; the results of \d+ timed",
            "verify": r"^proved +right outputs from \d twins\nrecorded .*: the results of \d+ ",
        }
        bundle = self.execute(KERNELPROOF, "verify", self.export(self.source, "review"))
        self.assertRegex(bundle, r"^proved +nothing\nrecorded .*: right outputs from")
        for command, opening in openings.items():
            text = self.execute(KERNELPROOF, command, self.source)
            self.assertRegex(text, opening)
            self.assertIn("not proved the calls inside a batch", text)
            self.assertIn("did not check", self.execute(KERNELPROOF, command, OLD_RUN))
        self.assertIn("Not proved:", (self.source / "report.html").read_text())
        warnings = self.verify(OLD_RUN, "--strict")["warnings"]
        self.assertIn("its timed calls were not checked", warnings[0])
