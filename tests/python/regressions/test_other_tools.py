"""compare and history on the files of nvbench, pytest-benchmark and Nsight Compute."""

import csv
import json
import random

from support import KERNELPROOF, ProgramTest


class Comparing(ProgramTest):
    def write(self, name, document):
        (self.scratch / name).write_text(json.dumps(document))
        return self.scratch / name

    def compare(self, *words, code=0):
        found = json.loads(self.execute(KERNELPROOF, "compare", "--json", *words, code=code))
        return {row["name"]: (row["verdict"], row["ratio"]["median"]) for row in found["results"]}


class Summaries(Comparing):
    def nvbench(self, name, *devices):
        """Each device is an index, a model, a mean and a median or None."""
        states = []
        for index, _, mean, median in devices:
            times = {"mean": mean, "stdev/relative": 0.01}
            if median:
                times |= {"median": median, "q1": 0.99 * median, "q3": 1.01 * median}
            values = {"sample_size": 900} | {f"time/gpu/{key}": v for key, v in times.items()}
            summaries = [
                {"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": str(value)}]}
                for tag, value in values.items()
            ]
            states.append({"name": f"Device={index} N=1", "device": index, "summaries": summaries})
        models = [{"id": index, "name": model} for index, model, *_ in devices]
        return self.write(
            name, {"devices": models, "benchmarks": [{"name": "b", "states": states}]}
        )

    def test_stalls_neither_make_nor_hide_a_regression_in_any_tools_summary(self):
        def pytest(name, mean, median):
            stats = {"mean": mean, "stddev": 9, "median": median, "iqr": 0.01, "rounds": 900}
            return self.write(name, {"benchmarks": [{"name": "b", "stats": stats}]})

        def google(name, mean, median):
            common = {"run_name": "b", "run_type": "aggregate", "repetitions": 900}
            rows = [
                common | {"name": f"b_{kind}", "aggregate_name": kind, "real_time": time}
                for kind, time in {"mean": mean, "median": median, "stddev": 0.1}.items()
            ]
            return self.write(name, {"benchmarks": rows})

        for save in (pytest, google, lambda name, *times: self.nvbench(name, (0, "A", *times))):
            calm, stalled, slower = save("calm", 1, 1), save("stalled", 2, 1), save("slow", 2, 2)
            self.assertEqual(list(self.compare(calm, stalled).values()), [("same", 1)])
            self.assertEqual(
                list(self.compare(stalled, slower, code=1).values()), [("regression", 2)]
            )

    def test_a_median_is_never_held_against_an_older_files_mean(self):
        old = [self.nvbench(f"old{i}", (0, "A", 2 + i / 999, None)) for i in range(6)]
        new = [self.nvbench(f"new{i}", (0, "A", 2 + i / 999, 1)) for i in range(6)]
        self.assertEqual(self.compare(new[0], old[0]), {"b/Device=0 N=1": ("same", 1)})
        self.assertEqual(self.compare("--base", *new, "--new", *old)["b/Device=0 N=1"][0], "same")
        self.execute(KERNELPROOF, "history", "--check", *new, *old)
        slow = [self.nvbench(f"slow{i}", (0, "A", 3 + i / 999, 1.5)) for i in range(6)]
        self.execute(KERNELPROOF, "history", "--check", *old, *slow, code=1)

    def test_a_gpu_is_matched_by_its_model_whatever_its_index(self):
        base = self.nvbench("base", (0, "A", 1, 1), (1, "B", 4, 4), (2, "B", 5, 5))
        moved = self.nvbench(
            "moved", (0, "C", 9, 9), (3, "B", 4, 4), (5, "B", 10, 10), (7, "A", 1, 1)
        )
        self.assertEqual(
            self.compare(base, moved, code=1),
            {
                "b/Device=0 N=1": ("same", 1),
                "b/Device=1 N=1": ("same", 1),
                "b/Device=2 N=1": ("regression", 2),
                "b/Device=C N=1": ("added", None),
            },
        )
        second = self.nvbench("second", (2, "B", 5, 5))
        self.assertEqual(self.compare(second, base)["b/Device=2 N=1"], ("same", 1))
        nights = [self.nvbench(f"night{i}", (i % 3, "A", 1, 1)) for i in range(6)]
        found = json.loads(self.execute(KERNELPROOF, "history", "--json", "--check", *nights))
        self.assertEqual(len(found["benchmarks"]), 1)
        other = self.nvbench("other", (3, "B", 1, 1))
        error = self.execute(KERNELPROOF, "compare", nights[0], other, code=2)
        self.assertIn("device A against B", error)


class NsightCompute(Comparing):
    HEAD = ("ID", "Process ID", "Kernel Name", "CC")

    def save(self, name, rows, above=""):
        with open(self.scratch / name, "w", encoding="utf-8") as file:
            file.write(above)
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
            file.write("==PROF== Report: x\n")
        return self.scratch / name

    def details(self, name, times, metric="Duration", capability="9.0", above=""):
        rows = [(*self.HEAD, "Metric Name", "Metric Unit", "Metric Value", "Rule Name")]
        for i, (unit, time) in enumerate(times):
            launch = (i, 41, "k<1, 2>(int)", capability)
            rows += [(*launch, "Elapsed Cycles", "cycle", "9"), (*launch, metric, unit, time)]
            rows += [
                (*launch, "", "", "", "a rule"),
                (*launch, metric, unit, time),
                (0, "A GPU", 0),
            ]
        return self.save(name, rows, above)

    def test_each_page_unit_and_locale_gives_the_same_times(self):
        draw = random.Random(4)
        times = [10_000 * draw.randrange(1, 10 ** draw.randrange(1, 6)) for _ in range(12)]
        plain = self.details("plain", [("ns", time) for time in times])
        units = {
            "ns": (1, 0),
            "nsecond": (1, 2),
            "us": (1e3, 2),
            "msecond": (1e6, 2),
            "s": (1e9, 6),
        }
        for signs in (",.", ".,", "\u202f,", "'."):

            def text(time, unit, signs=signs):
                scale, digits = units[unit]
                return f"{time / scale:,.{digits}f}".translate(str.maketrans(",.", signs))

            raw = [(*self.HEAD, "gpu__time_duration.sum"), ("", "", "", "", "us")]
            raw += [
                (i, 41, "k<1, 2>(int)", "9.0", text(time, "us")) for i, time in enumerate(times)
            ]
            mixed = [(unit := draw.choice(list(units)), text(time, unit)) for time in times]
            for path in (
                self.save("raw", raw),
                self.details("mixed", mixed, above='step 1 says "hi\n' * 300),
                self.details(
                    "whole", [("ns", text(t, "ns")) for t in times], "gpu__time_duration.sum"
                ),
            ):
                found = json.loads(self.execute(KERNELPROOF, "compare", "--json", plain, path))
                self.assertEqual(found["results"][0]["ratio"]["median"], 1, signs)
                self.assertEqual(found["device_time"]["new"]["busy_us"], sum(times) / 1000)

    def test_a_kernel_that_could_not_be_timed_is_not_called_removed(self):
        head = (*self.HEAD, "Metric Name", "Metric Unit", "Metric Value")
        a, b = ((i, 41, name, "9.0", "Duration", "ns") for i, name in enumerate("ab"))
        base = self.save("base", [head, (*a, 5), (*b, 5)])
        found = self.compare(base, self.save("new", [head, (*a, 5), (*b, "n/a")]))
        self.assertEqual(found["b"][0], "inconclusive")

    def test_what_cannot_be_compared_is_refused_with_its_cause(self):
        base = self.details("base", [("us", "1.50")])
        profile = self.write("profile", [{"cat": "kernel", "name": "k", "ts": 1, "dur": 1}])
        for cause, other in {
            "not written like those above": self.details("a", [("us", "1.50"), ("us", "1,500")]),
            "lacks digits": self.details("b", [("ns", "1.2E+06")]),
            '"cycle", is unknown': self.details("c", [("cycle", "5")]),
            "--metrics gpu__time_duration.sum": self.details("d", [("%", "5")], "Occupancy"),
            "capability 9.0 against 8.6": self.details("e", [("us", "1.50")], capability="8.6"),
            "replayed alone against timed as they ran": profile,
        }.items():
            self.assertIn(cause, self.execute(KERNELPROOF, "compare", base, other, code=2))
        self.assertIn("has no timeline", self.execute(KERNELPROOF, "trace", base, code=2))
