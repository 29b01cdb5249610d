"""gate tensors reads all that a dump holds or says that it did not, and finds the wrong layer."""

import hashlib
import json
import zipfile

import h5py
import numpy as np
from support import Gating, save_typed


class Files(Gating):
    def test_narrow_floats_and_booleans_are_compared_in_each_format(self):
        ref, out = self.folders()
        np.save(ref / "e4m3.npy", np.float32([1, -448, 2**-9]))
        np.save(ref / "e5m2.npy", np.float32([1, -57344, 2**-16]))
        np.save(ref / "brain.npy", np.float32([1.5, -2]))
        np.save(out / "brain.npy", np.uint16([0x3FC0, 0xC000]).view("V2"))
        with h5py.File(ref / "flags.h5", "w") as file:
            file["mask"] = [True, False]
        right = {
            "e4m3": ("F8_E4M3", np.uint8([0x38, 0xFE, 1])),
            "e5m2": ("F8_E5M2", np.uint8([0x3C, 0xFB, 1])),
            "mask": ("BOOL", np.uint8([1, 0])),
        }
        save_typed(out / "all.safetensors", right)
        self.assertEqual(len(self.gate(ref, out, "--exact")["tensors"]), 5)
        for name, (dtype, bits) in right.items():
            save_typed(out / "all.safetensors", right | {name: (dtype, bits[::-1].copy())})
            self.assertEqual(self.gate(ref, out, code=1)["first_failure"], name)

    def test_a_difference_is_found_in_an_archive_and_behind_each_kind_of_link(self):
        def archive(save):
            return lambda side, values: save(side / "all.npz", hidden=np.asfortranarray(values))

        def linked_folder(side, values):
            (self.scratch / f"real-{side.name}").mkdir(exist_ok=True)
            np.save(self.scratch / f"real-{side.name}" / "hidden.npy", values)
            (side / "all.link").symlink_to(self.scratch / f"real-{side.name}")

        def external_link(side, values):
            with h5py.File(self.scratch / f"{side.name}.h5", "w") as part:
                part["x"] = values
            with h5py.File(side / "all.h5", "w") as file:
                file["hidden"] = h5py.ExternalLink(f"../{side.name}.h5", "x")

        ref, out = self.folders()
        (ref / "loop").symlink_to(ref)
        values = np.arange(12.0).reshape(3, 4)
        for save in (archive(np.savez), archive(np.savez_compressed), linked_folder, external_link):
            for other, code in ((values, 0), (values[::-1], 1)):
                for old in self.scratch.glob("*/all.*"):
                    old.unlink()
                save(ref, values)
                save(out, other)
                found = self.gate(ref, out, code=code)
                self.assertEqual(len(found["tensors"]), 2)
            self.assertIn("hidden", found["first_failure"])

    def test_what_cannot_be_read_is_named_with_the_way_out_until_a_rule_skips_it(self):
        def hdf5(**options):
            def save(path):
                with h5py.File(path, "w") as file:
                    file.create_dataset("hidden", **options)

            return save

        def broken_link(path):
            with h5py.File(path, "w") as file:
                file["hidden"] = h5py.ExternalLink("gone.h5", "x")

        ref, out = self.folders()
        rules = self.scratch / "rules.json"
        rules.write_text('{"rules": [{"match": "hidden", "skip": true}]}')
        for name, save, cause in [
            ("hidden.pt", lambda path: path.write_bytes(b"PK"), "safetensors.torch.save_file"),
            ("hidden.npy", lambda path: np.save(path, np.array(["a"])), "'<U1'"),
            ("a.safetensors", lambda p: save_typed(p, {"hidden": ("F3", np.uint8([1]))}), "F3"),
            ("a.h5", hdf5(data=np.zeros(999), compression="lzf"), "(lzf), which is not installed"),
            ("a.h5", hdf5(data=[b"text"]), "no floats"),
            ("a.h5", broken_link, "link whose target"),
        ]:
            with self.subTest(cause):
                save(ref / name)
                found = self.gate(ref, out, code=2)
                self.assertEqual(found["unread"], ["hidden"])
                self.assertIn(cause, found["error"])
                self.gate(ref, out, "--rules", rules)
                self.gate(out, ref)
                (ref / name).unlink()
        (ref / "notes.txt").write_text("")
        self.assertIn("notes.txt is no tensor file", self.gate(ref, out)["not_compared"][0])

    def test_a_newer_hdf5_a_damaged_archive_and_a_bomb_are_refused(self):
        path = self.scratch / "a.h5"
        h5py.File(path, "w").close()
        path.write_bytes(path.read_bytes()[:8] + b"\x09" + path.read_bytes()[9:])
        error = self.gate(path, path, code=2)["error"]
        self.assertRegex(error, 'bad superblock version.*libver="earliest"')
        path = self.scratch / "a.npz"
        np.savez(path, x=np.ones(9999))
        path.write_bytes(path.read_bytes()[:5000] + b"?" + path.read_bytes()[5001:])
        self.assertIn("CRC", self.gate(path, path, code=2)["error"])
        zeros = np.zeros(20_000_000, np.uint8)
        np.savez_compressed(path, x=zeros)
        self.gate(path, path)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_BZIP2) as bomb, bomb.open("x.npy", "w") as file:
            np.save(file, zeros)
        self.assertIn("past the limit of 2000 times", self.gate(path, path, code=2)["error"])

    def test_every_layout_of_a_large_tensor_gives_the_same_values(self):
        values = np.random.default_rng(0).integers(0, 99, (1, 700, 3, 900), np.int16)
        np.save(self.scratch / "plain.npy", values[0])
        np.save(self.scratch / "fortran.npy", np.asfortranarray(values))
        for i, chunks in enumerate([None, values.shape, (1, 700, 1, 7), (1, 33, 2, 900)]):
            with h5py.File(self.scratch / f"{i}.h5", "w") as file:
                file.create_dataset("x", data=values, chunks=chunks, compression=chunks and 1)
        for path in self.scratch.iterdir():
            self.gate(self.scratch / "plain.npy", path)

    def test_run_takes_the_new_types_and_archives_as_input(self):
        np.savez_compressed(self.scratch / "a.npz", x=np.eye(4, dtype=bool))
        save_typed(self.scratch / "b.safetensors", {"x": ("F8_E4M3", np.uint8([[1, 80, 200]]))})
        for name in ("a.npz", "b.safetensors"):
            self.measure(name + "-run", "--input", self.scratch / name, "--rounds", "1")


def to_bfloat16(values):
    bits = np.float32(values).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def network(rounded, bug=None, fused=False):
    """Twelve residual layers with one huge channel. `fused` rounds less often, as ports do."""
    random, dump = np.random.default_rng(0), {}
    x = dump["embed"] = rounded(random.normal(size=(24, 128)) + 300 * (np.arange(128) == 5))
    for layer in range(12):
        up, down = (rounded(random.normal(size=(128, 128)) / 11) for _ in range(2))
        normal = x / np.sqrt((x * x).mean(1, keepdims=True))
        hidden = np.tanh((normal if fused else rounded(normal)) @ up)
        y = (hidden if fused else rounded(hidden)) @ down
        dump[f"h.{layer}.mlp"] = y = rounded(bug(y) if bug and layer == 10 else y)
        dump[f"h.{layer}"] = x = rounded(x + y)
    return dump


class WrongLayer(Gating):
    def dump(self, name, *options):
        np.savez(self.scratch / name, **network(*options))
        return self.scratch / f"{name}.npz"

    def test_a_control_passes_a_right_port_and_blames_each_bug_on_its_layer(self):
        reference, places = self.dump("reference", np.float32), np.indices((24, 128))
        bugs = [
            (lambda y: y * 1.15, "all over"),
            (lambda y: y * (places[0] < 23), "row 23 of 24 (the last)"),
            (lambda y: y * (places[1] != 64), "column 64 of 128"),
            (
                lambda y: y + 3 * ((places[0] == 2) & (places[1] == 9)),
                "row 2 of 24, and in column 9",
            ),
        ]
        for rounded in (to_bfloat16, lambda values: np.float32(np.float16(values))):
            control = ("--control", self.dump("control", rounded))
            self.gate(reference, self.dump("right", rounded, None, True), *control)
            for bug, place in bugs:
                with self.subTest(place):
                    wrong = self.dump("wrong", rounded, bug, True)
                    found = self.gate(reference, wrong, *control, code=1)
                    self.assertEqual(found["first_failure"], "h.10.mlp")
                    self.assertIn(place, found["error_places"])
                    jumps = self.gate(reference, wrong, code=1)["error_jumps"]
                    if jumps or not place.startswith("column"):  # That one is too small to jump.
                        self.assertEqual(jumps[0]["name"], "h.10.mlp")

    def test_a_control_that_lacks_a_tensor_or_is_itself_wrong_proves_nothing(self):
        ref, out = self.folders()
        for control, cause in (
            ({"x": [1], "y": [2]}, "lacks it"),
            ({"same": [0.0] * 3}, "no right"),
        ):
            np.savez(self.scratch / "control", **control)
            found = self.gate(ref, out, "--control", self.scratch / "control.npz", code=2)
            self.assertIn(cause, found["error"])

    def test_first_means_first_in_the_order_that_rules_or_metadata_state(self):
        def save(name, value, metadata=None):
            tensors = {key: ("F32", np.float32([value])) for key in "cab"}
            return save_typed(self.scratch / f"{name}.safetensors", tensors, metadata)

        out, rules = save("out", 2), self.scratch / "rules.json"
        self.assertEqual(self.gate(save("ref", 1), out, code=1)["first_failure"], "a")
        for order in ("b, a, c", '["b", "a", "c"]'):
            ref = save("ref", 1, {"order": order})
            self.assertEqual(self.gate(ref, out, code=1)["first_failure"], "b")
        rules.write_text('{"order": ["c", "*"]}')
        self.assertEqual(self.gate(ref, out, "--rules", rules, code=1)["first_failure"], "c")
        with h5py.File(self.scratch / "ref.h5", "w") as file:
            file.update({key: [1.0] for key in "abc"})
            file.attrs["order"] = ["c", "b", "a"]
        self.assertEqual(self.gate(self.scratch / "ref.h5", out, code=1)["first_failure"], "c")


class RealFiles(Gating):
    def test_each_bug_in_distilgpt2_is_blamed_on_its_layer(self):
        folder = self.shared_data("layer-dumps")
        reference, control = folder / "reference.safetensors", folder / "control.safetensors"
        self.gate(reference, folder / "right.safetensors", "--control", control)
        for layer in ("h.2.mlp", "h.3.attn"):
            wrong = folder / f"wrong-{layer}.safetensors"
            found = self.gate(reference, wrong, "--control", control, code=1)
            self.assertEqual(found["first_failure"], layer)
            self.assertEqual(self.gate(reference, wrong, code=1)["error_jumps"][0]["name"], layer)

    def test_each_reported_fault_gets_its_right_result(self):
        for case, done in self.reported("gate", self.scratch / "out.f32"):
            with self.subTest(case["kind"]):
                if "first_failure" in case:
                    self.assertIn(case["first_failure"], json.loads(done.stdout)["first_failure"])
                if "dump_sha256" in case:
                    dumped = (self.scratch / "out.f32").read_bytes()
                    self.assertEqual(hashlib.sha256(dumped).hexdigest(), case["dump_sha256"])
