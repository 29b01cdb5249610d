"""trace on rocprofv3's database."""

import contextlib
import json
import sqlite3

from support import KERNELPROOF, ProgramTest

STRINGS = ["KERNEL_DISPATCH", "HIP_RUNTIME_API_EXT", "HSA_CORE_API", "MARKER_CORE_RANGE_API"]
STRINGS += [
    "hipLaunchKernel",
    "hsa_signal_store",
    "roctxThreadRangeA",
    "MEMORY_COPY_HOST_TO_DEVICE",
]


def tables(gpu):
    """Two launches within a range, the second through HSA, and a copy. Times are in ns."""
    return {
        "metadata": ("tag, value", [("schema_version", "3")]),
        "string": ("id, string", list(enumerate(STRINGS))),
        "info_kernel_symbol": ("id, kernel_name, display_name", [(5, "_Z1kv.kd", f"k{gpu}()")]),
        "info_agent": ("id, nid, type, type_index", [(0, 1, "CPU", 0), (4, 1, "GPU", gpu)]),
        "event": (
            "id, category_id, stack_id, parent_stack_id, correlation_id, extdata",
            [
                (1, 3, 10, 0, 0, '{"message": "forward"}'),
                *((2, 1, 11, 10, 0, "{}"), (3, 0, 11, 11, 0, "{}")),
                *((4, 1, 12, 10, 0, "{}"), (5, 2, 13, 12, 0, "{}"), (6, 0, 13, 13, 0, "{}")),
            ],
        ),
        "region": (
            "tid, start, end, name_id, event_id",
            [
                (9, 500, 40000, 6, 1),
                (9, 1000, 2000, 4, 2),
                (9, 30000, 32000, 4, 4),
                (9, 30500, 31000, 5, 5),
            ],
        ),
        "kernel_dispatch": (
            "agent_id, kernel_id, stream_id, start, end, event_id",
            [(4, 5, 1, 3000, 8000, 3), (4, 5, 1, 35000, 40000, 6)],
        ),
        "memory_copy": (
            "start, end, name_id, src_agent_id, dst_agent_id, stream_id, event_id",
            [(38000, 43000, 7, 0, 4, 2, None)],
        ),
    }


class Rocpd(ProgramTest):
    def save(self, processes, change=""):
        path = self.scratch / "results.db"
        path.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(path)) as database:
            for gpu in range(processes):
                for name, (columns, rows) in tables(gpu).items():
                    database.execute(f"CREATE TABLE rocpd_{name}_{gpu} ({columns})")
                    marks = ",".join("?" * len(rows[0]))
                    database.executemany(f"INSERT INTO rocpd_{name}_{gpu} VALUES ({marks})", rows)
            database.executescript(change)
            database.commit()
        return path

    def test_kernels_copies_launches_and_ranges_are_read_for_each_process(self):
        for count in (1, 2):
            found = json.loads(self.execute(KERNELPROOF, "trace", self.save(count), "--json"))
            found = found["profile"]
            self.assertEqual((found["kernels"], found["memcpys"]), (2 * count, count))
            self.assertEqual((found["busy_us"], found["span_us"]), (13 * count, 40))
            self.assertEqual([each["host_wait_us"] for each in found["devices"]], [24] * count)
            self.assertEqual(
                [each["name"] for each in found["top_kernels"]], ["k0()", "k1()"][:count]
            )
            self.assertEqual(
                [(each["name"], each["kernels"]) for each in found["annotations"]],
                [("forward", 2 * count)],
            )
            self.assertEqual(found["warnings"], [])

    def test_no_kernel_is_dropped_for_a_row_that_the_file_lacks(self):
        for change, cause in {
            "DELETE FROM rocpd_info_kernel_symbol_0": "row 1: kernel_id names a row that",
            "DELETE FROM rocpd_event_0 WHERE id = 6": "row 2: event_id names a row that",
            "UPDATE rocpd_kernel_dispatch_0 SET agent_id = 0": "agent_id names no GPU",
            "UPDATE rocpd_metadata_0 SET value = '4'": "version 4 of the rocpd schema",
        }.items():
            self.assertIn(cause, self.execute(KERNELPROOF, "trace", self.save(1, change), code=2))
        path = self.save(1)
        (self.scratch / "results.db-wal").write_text("rows")
        self.assertIn("results.db-wal", self.execute(KERNELPROOF, "trace", path, code=2))
