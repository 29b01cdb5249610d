"""A user's task trace with a coarse clock that begins at 0, as Perfetto will see it."""

import json
import random

from support import KERNELPROOF, ProgramTest


class Timeline(ProgramTest):
    def write_tasks(self, origin):
        """200 tasks of up to 0.4 ticks run on four workers, each after two earlier ones."""
        seeded, ends, free = random.Random(1), [], [0] * 4
        rows, edges = ["id,sm,worker,start_ns,end_ns"], set()
        for task in range(200):
            worker = seeded.randrange(4)
            producers = seeded.sample(range(task), min(task, 2))
            start = max([free[worker], *(ends[producer] for producer in producers)])
            ends.append(start + seeded.randrange(400))
            free[worker] = ends[-1]
            times = [origin + time // 1024 * 1024 for time in (start, ends[-1])]
            rows.append(f"{199 - task},{worker},{worker},{times[0] if task else 0},{times[1]}")
            edges |= {(199 - producer, 199 - task) for producer in producers}
        (self.scratch / "tasks.csv").write_text("\n".join(rows))
        lines = [f"{producer},{consumer}" for producer, consumer in edges]
        (self.scratch / "edges.csv").write_text("\n".join(["producer,consumer", *lines]))
        return edges

    def trace(self, *options, code=0):
        files = (self.scratch / "tasks.csv", "--edges", self.scratch / "edges.csv")
        return self.execute(KERNELPROOF, "trace", *files, *options, code=code)

    def test_each_arrow_lies_in_one_slice_at_each_end_and_points_forward(self):
        edges = self.write_tasks(0)
        self.trace("--perfetto", self.scratch / "timeline.json")
        events = json.loads((self.scratch / "timeline.json").read_text())["traceEvents"]
        slices, arrows = [event for event in events if event["ph"] == "X"], {}
        for end in (event for event in events if event["ph"] in "sf"):
            at = round(1000 * end["ts"])
            (owner,) = (
                s["args"]["id"]
                for s in slices
                if s["tid"] == end["tid"]
                and 0 <= at - round(1000 * s["ts"]) <= round(1000 * s["dur"])
            )
            arrows.setdefault(end["id"], {})[end["ph"]] = (at, owner)
        self.assertTrue(all(arrow["s"][0] < arrow["f"][0] for arrow in arrows.values()))
        self.assertEqual({(arrow["s"][1], arrow["f"][1]) for arrow in arrows.values()}, edges)

    def test_a_zero_among_a_clocks_own_readings_is_a_time_never_written(self):
        self.write_tasks(1024 * 10**12)
        self.assertIn("0 < start", self.trace(code=1))
