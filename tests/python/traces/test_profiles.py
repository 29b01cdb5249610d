import gzip
import json
import sqlite3
from contextlib import closing

from support import KERNELPROOF, ProgramTest

SCHEMA = """
CREATE TABLE StringIds (id, value);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
    (start, end, deviceId, streamId, correlationId, globalPid, shortName);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
CREATE TABLE NVTX_EVENTS (start, end, text);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('TOKEN=secret');
INSERT INTO StringIds VALUES
    (1, 'gemm'), (2, 'cudaLaunchKernel_v7000'), (3, 'cudaGraphLaunch_v10000'), (4, 'TOKEN=secret');
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
    (2000, 3000, 0, 7, 5, 1 << 24, 1), (9000, 9500, 1, 7, 5, 2 << 24, 1),
    (9500, 9700, 1, 7, 5, 2 << 24, 1), (9900, 9950, 1, 7, 5, 3 << 24, 1);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
    (1000, 1500, (1 << 24) + 44, 5, 2), (8000, 8500, (2 << 24) + 55, 5, 3);
INSERT INTO NVTX_EVENTS VALUES (900, 1600, 'first'), (7000, NULL, 'a mark');
"""


class Profiles(ProgramTest):
    def profile(self, path, *options):
        return json.loads(self.execute(KERNELPROOF, "trace", path, "--json", *options))["profile"]

    def export(self, change=""):
        path = self.scratch / f"a report?{len(change)}.sqlite"
        with closing(sqlite3.connect(path)) as database:
            database.executescript(SCHEMA + change)
        return path

    def test_real_profiles_give_their_expected_figures(self):
        folder = self.shared_data("profiles")
        for name, expected in json.loads((folder / "expected.json").read_text()).items():
            found = self.profile(folder / name)
            for key, value in expected.items():
                self.assertAlmostEqual(found[key], value, places=6, msg=f"{name}: {key}")

    def test_correlation_ids_are_joined_within_each_process(self):
        found = self.profile(self.export())
        keys = ("kernels", "graph_launches", "graph_kernels", "kernels_without_launch", "busy_us")
        self.assertEqual([found[key] for key in keys], [4, 1, 2, 1, 1.75])
        self.assertNotIn("secret", json.dumps(found))

    def test_an_nvtx_range_restricts_an_export(self):
        self.assertEqual(self.profile(self.export(), "--range", "first")["kernel_time_us"], 1)

    def test_an_export_without_api_calls_is_read(self):
        found = self.profile(self.export("DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME"))
        self.assertEqual(found["kernels_without_launch"], 4)

    def test_a_damaged_export_is_refused_with_its_place(self):
        for change, cause in (
            ("DROP TABLE StringIds", "lacks the table StringIds"),
            ("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME streamId TO s", "the column streamId"),
            ("UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = 1e30 WHERE start = 9000", "row 2: end"),
        ):
            self.assertIn(cause, self.execute(KERNELPROOF, "trace", self.export(change), code=2))
        path = self.export()
        path.write_bytes(path.read_bytes()[:9000])
        self.assertIn("malformed", self.execute(KERNELPROOF, "trace", path, code=2))

    def test_gzip_is_read_and_its_damage_is_refused(self):
        events = [{"ph": "X", "cat": "kernel", "name": "k", "ts": 100.7, "dur": 0.2}]
        packed = gzip.compress(json.dumps(events).encode())
        path = self.scratch / "profile.gz"
        path.write_bytes(packed)
        self.assertEqual(self.profile(path)["span_us"], 0.2)
        for damaged, cause in ((packed[:-3], "truncated"), (packed[:-8] + bytes(8), "corrupt")):
            path.write_bytes(damaged)
            self.assertIn(cause, self.execute(KERNELPROOF, "trace", path, code=2))
