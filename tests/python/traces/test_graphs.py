"""Stored graphs, as `trace`, `verify`, `compare` and the report show them."""

import json

import h5py
from support import BIN, KERNELPROOF, Spoiling, reseal

CASE = "cases/branches-8.h5"
GRAPH = "captures/forked_graph"


def replace(file, name, values):
    del file[name]
    file[name] = values


class OnModel(Spoiling):
    def run_model(self, name, faults=""):
        if not (BIN / "kernelproof-cuda-model").exists():
            self.skipTest("built without the host model")
        self.execute(
            *("env", "KERNELPROOF_MODEL_PLANTED=1", f"KERNELPROOF_MODEL_FAULTS={faults}"),
            *(BIN / "kernelproof-cuda-model", "run", "--case", "branches-8", "--variant", "forked"),
            *("--rounds", "6", "--batch", "2", "--out", self.scratch / name),
        )
        return self.scratch / name

    def test_each_edit_of_a_graph_or_of_its_records_is_caught(self):
        source = self.run_model("run")
        self.assertIn("the order of the nodes in 1 graph", self.verify(source)["proved"])

        def drop_edge(file):
            for name in file[f"{GRAPH}/edges"]:
                replace(file, f"{GRAPH}/edges/{name}", file[f"{GRAPH}/edges/{name}"][:-1])

        def start_early(file):
            replays = file[f"{GRAPH}/replays"]
            first, last = (list(replays["node"]).index(node) for node in (0, 3))
            replays["start_ns"][last] = replays["end_ns"][first]

        def set_to(name, index, value):
            return lambda file: file[f"{GRAPH}/{name}"].__setitem__(index, value)

        def shorten(file):
            file["graphs/forked_graph"].attrs["critical_path_us"] /= 2

        for edit, part in [
            (drop_edge, "it has 3 edges, but its record says 4"),
            (start_early, "in replay 0, node 3"),
            (shorten, "critical_path_us"),
            (lambda file: file.pop(GRAPH), "the graph of forked_graph is missing"),
            (lambda file: file.pop(f"{GRAPH}/replays"), "0 replays"),
            (set_to("edges/producer", 0, 3), "cycle"),
            (set_to("edges/consumer", 0, 4), "an edge names"),
            (set_to("nodes/kernel", 0, 1), "do not launch the kernels"),
            (set_to("nodes/kernel", 0, 99), "names kernel 99"),
            (set_to("nodes/kind", 0, 99), "3 kernels"),
            (set_to("stream_calls/node", 0, 4), "names node 4"),
            (set_to("replays/start_ns", 0, -(2**63)), "negative time"),
            (set_to("stream_calls/end_ns", 0, 1), "negative time"),
        ]:
            with self.subTest(part):
                copy = self.copy(source)
                with h5py.File(copy / CASE, "r+") as file:
                    edit(file)
                self.assert_caught(copy, part)

    def test_graphviz_perfetto_and_the_report_draw_it_with_any_kernel_name(self):
        run, name = self.run_model("run"), 'f<"\\N", a/b> &lt; <img src=x>'
        with h5py.File(run / CASE, "r+") as file:
            file["graphs/forked_graph/kernels/name"][1] = name
        reseal(run)
        dot, timeline = self.scratch / "g.dot", self.scratch / "t.json"
        text = self.execute(KERNELPROOF, "trace", run, "--dot", dot, "--perfetto", timeline)
        self.assertRegex(text, r"forked_graph +4 +4 +pass")
        self.assertEqual(self.execute(KERNELPROOF, "trace", run, "--only", "forked_stream"), text)

        drawn = json.loads(self.execute("dot", "-Tjson", dot))
        nodes = drawn["objects"][1:]
        self.assertIn(name, [line.get("text") for line in nodes[3]["_ldraw_"]])
        self.assertEqual(sum("penwidth" in node for node in nodes), 3)
        self.assertEqual(["penwidth" in edge for edge in drawn["edges"]].count(True), 2)
        self.assertEqual(len(drawn["edges"]), 4)

        events = json.loads(timeline.read_text())["traceEvents"]
        slices = [event for event in events if event["ph"] == "X"]
        self.assertEqual([event["name"] for event in slices].count(name), 2)
        self.assertEqual(len({event["tid"] for event in slices[4:]}), 2)  # The graph's lanes.
        self.assertEqual(sum(event["ph"] == "s" for event in events), 8)

        self.execute(KERNELPROOF, "report", run, "--out", self.scratch / "report.html")
        page = (self.scratch / "report.html").read_text()
        self.assertEqual(page.count("alt='a timeline'"), 2)
        self.assertNotIn("<img src=x", page)

    def test_a_regression_names_the_registers_and_the_spill(self):
        base, new = self.run_model("base"), self.run_model("new", "spills")
        for run, time in ((base, 10), (new, 30)):
            with h5py.File(run / CASE, "r+") as file:
                file["samples/forked_graph/device_single_us"][:] = time
                file["samples/forked_stream/device_single_us"][:] = 10
            reseal(run)
        found = json.loads(
            self.execute(KERNELPROOF, "compare", base, new, "--force", "--json", code=1)
        )
        stream, graph = (" ".join(row["graph_changes"]) for row in found["results"])
        self.assertEqual(stream, "")
        self.assertIn("went from 32 to 255 registers", graph)
        self.assertIn("from 0 to 96 bytes of local memory, as with a spill", graph)
        comment = self.execute(KERNELPROOF, "compare", base, new, "--force", "--markdown", code=1)
        self.assertIn("255 registers", comment)


class OnCpu(Spoiling):
    def test_its_graphs_are_drawn_but_nothing_says_that_their_order_was_checked(self):
        run = self.measure("run", "--case", "row-3x40", "--variant", "staged", "--rounds", "2")
        self.assertIn(
            "no task trace or recorded replay", self.execute(KERNELPROOF, "trace", run, code=2)
        )
        dot = self.scratch / "g.dot"
        self.assertIn("not recorded", self.execute(KERNELPROOF, "trace", run, "--dot", dot))
        self.assertEqual(dot.read_text().count("->"), 3)
        self.execute(KERNELPROOF, "trace", run, "--dot", run / "summary.json", code=2)
        self.execute(KERNELPROOF, "trace", run, "--dot", dot, "--perfetto", dot, code=2)
        self.assertNotIn("order of the nodes", " ".join(self.verify(run)["proved"]))
