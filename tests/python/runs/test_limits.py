"""Input past each limit of docs/reference/formats.md is refused by name, in 300 MB of addresses."""

import gzip
import struct

import h5py
from support import KERNELPROOF, ProgramTest, reseal


class Limits(ProgramTest):
    def refused(self, part, *words):
        capped = ("sh", "-c", 'ulimit -v 300000; exec "$@"', "sh", KERNELPROOF)
        said = self.execute(*capped, *words, code=2).replace(str(self.scratch), "")
        self.assertRegex(said, rf"\b{part}\b")

    def file(self, name, start, size=None):
        with (self.scratch / name).open("wb") as file:
            file.write(start)
            file.truncate(size)
        return self.scratch / name

    def test_options(self):
        for part, words in [
            ("100000", "run --rounds 100001"),
            ("100000", "run --batch 100001"),
            ("100000", "run --shard 0/100001"),
            ("100000", "gate layers --time 100001"),
            ("10000", "ab a b --pairs 10001"),
            ("1024", "run --threads 1025"),
            ("16384", "run --case window-16416x32"),
            ("16384", "run --case terms-8x16392"),
            ("1048576", "run --case encoder-1x1048577"),
        ]:
            with self.subTest(words):
                self.refused(part, *words.split())

    def test_text_files(self):
        large = self.file("large.json", b'{"rules": [', (256 << 20) + 1)
        self.refused("256.0 MiB", "gate", "tensors", "a.npy", "b.npy", "--rules", large)
        deep = self.file("deep.json", b'{"traceEvents": [{"a": ' + b"[" * 10**6)
        self.refused("64", "compare", deep, deep)
        self.refused("64", "trace", deep)
        long = gzip.compress(b'{"traceEvents": [{"name": "' + b"k" * (17 << 20) + b'"}]}', 1)
        self.refused("16", "trace", self.file("long.json.gz", long))
        tasks = self.file("tasks.csv", b"id,stage,row,tile,sm,worker,visits,", (2 << 30) + 1)
        self.refused("2.0 GiB", "trace", tasks)

    def test_binary_files(self):
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (" + b"1," * 33 + b")}"
        axes = self.file("a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header, 200)
        self.refused("32", "run", "--input", axes)
        many = self.file("many.gguf", b"GGUF" + struct.pack("<IQQ", 3, 2**20 + 1, 0), 1 << 30)
        self.refused("1048576", "gate", "quant", many)
        nested = (
            b"GGUF" + struct.pack("<IQQQsI", 3, 0, 1, 1, b"k", 9) + struct.pack("<IQ", 9, 1) * 99
        )
        self.refused("8", "gate", "quant", self.file("nested.gguf", nested))
        run = self.measure("run", "--case", "row-1x8", "--rounds", "1")
        with h5py.File(run / "cases" / "row-1x8.h5", "r+") as file:
            file.create_group("a/" * 17)
        reseal(run)
        self.refused("row-1x8.h5", "show", run)
