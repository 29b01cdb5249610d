"""gate tensors on sharded checkpoints, complex tensors and types of one byte or less."""

import json
import random

import h5py
import numpy as np
from support import Gating, save_typed

E2M1 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


class Shards(Gating):
    def checkpoint(self, name, shards, index=None):
        """Each shard maps a tensor's name to its one value."""
        folder = self.scratch / name
        folder.mkdir()
        for shard, values in shards.items():
            tensors = {key: ("F32", np.float32([value])) for key, value in values.items()}
            save_typed(folder / f"{shard}.safetensors", tensors)
        if index is not None:
            places = {key: f"{shard}.safetensors" for key, shard in index.items()}
            (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
        return folder

    def test_the_index_decides_where_each_tensor_is_however_many_stale_copies_there_are(self):
        draw = random.Random(2)
        whole = self.checkpoint("whole", {"model": dict.fromkeys("abcd", 1)})
        for trial in range(20):
            index = {key: draw.choice("xyz") for key in "abcd"}
            shards = {
                shard: {key: 2 for key in "abcde" if draw.random() < 0.5}
                | {key: 1 for key in index if index[key] == shard}
                for shard in "wxyz"
            }
            folder = self.checkpoint(f"right{trial}", shards, index)
            for path in (folder, folder / "model.safetensors.index.json"):
                self.assertEqual(len(self.gate(path, whole)["tensors"]), 4)
            self.assertIn("index", str(self.gate(whole, folder)["not_compared"]))
            shards[index["c"]]["c"] = 2
            found = self.gate(whole, self.checkpoint(f"wrong{trial}", shards, index), code=1)
            self.assertEqual(found["first_failure"], "c")

    def test_what_the_index_names_must_be_there_on_each_side(self):
        index = {"a": "x", "b": "y"}
        whole = self.checkpoint("whole", {"x": {"a": 1}, "y": {"b": 1}}, index)
        for cause, shards in {
            "is absent": {"x": {"a": 1, "b": 1}},
            "does not hold it": {"x": {"a": 1, "b": 1}, "y": {"c": 1}},
        }.items():
            lost = self.checkpoint(cause, shards, index)
            for sides in ((lost, whole), (whole, lost), (lost, lost)):
                found = self.gate(*sides, code=2)
                self.assertEqual(found["unread"], ["b"])
                self.assertIn(f"y.safetensors, which {cause}", found["error"])
        (whole / "model.safetensors.index.json").write_text('{"weight_map": {"a": ')
        self.assertIn("index.json", self.gate(whole, whole, code=2)["error"])

    def test_a_file_beside_the_index_is_compared_with_its_like_and_stands_for_no_shard(self):
        one, nine = (
            self.checkpoint(str(value), {"x": {"a": 1}, "adapter": {"b": value}}, {"a": "x"})
            for value in (1, 9)
        )
        (one / "model.safetensors.index.json").rename(one / "model.index.json")
        self.assertEqual(self.gate(one, nine, code=1)["first_failure"], "b")
        self.gate(one, self.checkpoint("bare", {"x": {"a": 1}}))
        self.gate(self.checkpoint("both", {"x": {"a": 1, "b": 1}}), one, code=1)

    def test_without_an_index_the_names_show_a_lost_shard(self):
        folder = self.checkpoint("lost", {"model-00001-of-00002": {"a": 1}})
        self.assertIn("only 1 of the 2 shards", self.gate(folder, folder, code=2)["error"])
        self.gate(*[folder / "model-00001-of-00002.safetensors"] * 2)
        sides = [
            self.checkpoint(str(n), {f"m-{i}-of-2": {f"t{i}": 1} for i in range(n)}) for n in (2, 3)
        ]
        self.assertIn("lacks a shard", self.gate(*sides, code=2)["error"])


class Types(Gating):
    def save(self, name, array):
        np.save(self.scratch / name, array)
        return self.scratch / f"{name}.npy"

    def test_bytes_of_no_stated_type_are_equal_or_need_their_type(self):
        seven = self.save("seven", np.uint8([7, 1]).view("V1"))
        minus_eight = self.save("minus", np.uint8([8, 1]).view("V1"))
        self.gate(seven, seven)
        self.assertIn("--dtype", self.gate(seven, minus_eight, code=2)["error"])
        self.gate(seven, minus_eight, "--exact", code=1)
        found = self.gate(seven, minus_eight, "--dtype", "int4", code=1)
        self.assertIn("is -8, but the reference has 7", found["tensors"][0]["message"])
        self.gate(seven, minus_eight, "--dtype", "float8_e4m3fn")
        self.assertIn("no type of one", self.gate(seven, seven, "--dtype", "f16", code=2)["error"])
        self.assertIn(
            "--dtype", self.gate(self.save("u", np.uint8([7, 1])), seven, code=2)["error"]
        )

    def test_each_named_type_gives_its_values(self):
        rules = self.scratch / "rules.json"
        for dtype, (codes, values) in {
            "int4": (range(16), [*range(8), *range(-8, 0)]),
            "uint2": (range(4), range(4)),
            "float4_e2m1fn": (range(16), E2M1),
            "float6_e2m3fn": ([1, 8, 31, 63], [0.125, 1, 7.5, -7.5]),
            "float6_e3m2fn": ([1, 12, 31, 63], [0.0625, 1, 28, -28]),
            "float8_e4m3fnuz": ([0x40, 0xFF], [1, -240]),
            "float8_e8m0fnu": ([127, 130], [1, 8]),
        }.items():
            rules.write_text(
                json.dumps({"dtypes": {"x": dtype}, "rules": [{"match": "*", "atol": 0}]})
            )
            stored = self.save("bytes", np.uint8(codes).view("V1"))
            self.gate(self.save("x", np.float32(values)), stored, "--rules", rules)

    def test_packed_floats_are_read_low_bits_first_and_one_step_fails(self):
        codes = np.random.default_rng(0).integers(0, 16, (300, 250), np.uint8)
        reference, path = self.save("x", E2M1[codes]), self.scratch / "x.safetensors"

        def save_packed():
            save_typed(path, {"x": ("F4", codes[:, ::2] | codes[:, 1::2] << 4)})
            path.write_bytes(path.read_bytes().replace(b"[300, 125]", b"[300, 250]"))
            return path

        self.gate(reference, save_packed(), "--exact")
        codes[299, 101] ^= 1
        found = self.gate(reference, save_packed(), code=1)
        self.assertIn("at [299, 101]", found["tensors"][0]["message"])

    def test_complex_tensors_agree_in_every_format_and_layout(self):
        draw = np.random.default_rng(0)
        values = np.complex64(draw.normal(size=(70, 3, 200)) + 1j * draw.normal(size=(70, 3, 200)))
        reference = self.save("x", values)
        paths = [
            self.save("fortran", np.asfortranarray(values.astype(">c16"))),
            self.save("pairs", np.stack([values.real, values.imag], -1)),
            save_typed(self.scratch / "x.safetensors", {"x": ("C64", values)}),
        ]
        for chunks in (None, (9, 2, 7)):
            paths.append(self.scratch / f"{len(paths)}.h5")
            with h5py.File(paths[-1], "w") as file:
                file.create_dataset("x", data=values, chunks=chunks)
        wrong = values.copy()
        wrong[69, 1, 5] = wrong[69, 1, 5].conj()
        for path in paths:
            self.gate(reference, path, "--exact")
            found = self.gate(path, self.save("wrong", wrong), code=1)
            self.assertRegex(found["tensors"][0]["message"], r"imaginary part .* at \[69, 1, 5\]")
        found = self.gate(reference, self.save("real", values.real), code=1)
        self.assertIn("it is real, but", found["tensors"][0]["message"])

    def test_a_small_part_may_be_off_by_the_rounding_of_the_large_one(self):
        reference = self.save("x", np.complex64([1000, 1000j, 1]))
        self.gate(reference, self.save("near", np.complex64([1000 + 1e-3j, 1e-3 + 1000j, 1])))
        self.gate(reference, self.save("far", np.complex64([1000, 1000j, 1 + 1e-3j])), code=1)
