"""The questions that `trace` and `compare` answer about profiles, on made-up and on real ones."""

import json
import random
import re

from support import KERNELPROOF, ProgramTest

EPOCH = 1_700_000_000_000_000


class Recording:
    """PyTorch's events for one process, in a shuffled order."""

    def __init__(self, process=100, device=0, prefix=""):
        self.events, self.process, self.device, self.prefix = [], process, device, prefix
        self.launches = 0

    def add(self, category, name, start, length, place, **args):
        pid = f"{self.prefix} {place[0]}" if self.prefix else place[0]
        event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": place[1]}
        self.events.append(event | {"ts": EPOCH + start, "dur": length, "args": args})

    def host(self, category, name, start, length, thread=1, **args):
        self.add(category, name, start, length, (self.process, thread), **args)

    def launch(self, name, start, length, stream=7, thread=1, delay=3, call="cudaLaunchKernel"):
        self.launches += 1
        self.host("cuda_runtime", call, start, 2, thread, correlation=self.launches)
        if name is not None:
            self.add(
                "kernel",
                name,
                start + delay,
                length,
                (self.device, stream),
                correlation=self.launches,
            )

    def loop(self, count=12, start=0, **options):
        for i in range(count):
            self.launch("abc"[i % 3], start + 30 * i, 5, **options)
        return self

    def save(self, path, *others, **head):
        events = [event for each in (self, *others) for event in each.events]
        random.Random(1).shuffle(events)
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(head | {"traceEvents": events}))
        return path


class Findings(ProgramTest):
    def trace(self, path, *options):
        return json.loads(self.execute(KERNELPROOF, "trace", path, "--json", *options))

    def profile(self, recording, *others):
        return self.trace(recording.save(self.scratch / "p.json", *others))["profile"]

    def assert_figures(self, found, expected):
        found["host_wait_us"] = [device["host_wait_us"] for device in found["devices"]]
        for key, value in expected.items():
            self.assertAlmostEqual(found[key], value, places=6, msg=key)

    def test_kernels_go_to_the_innermost_operator_and_to_any_threads_annotation(self):
        made = Recording()
        made.host("user_annotation", "ProfilerStep#1", 0, 200)
        made.host("user_annotation", "backward", 50, 100)
        made.host("cpu_op", "aten::linear", 0, 40)
        made.host("cpu_op", "aten::mm", 0, 10, **{"Input Dims": [[2, 3], []]})
        made.host("cpu_op", "aten::other_thread", 0, 40, thread=2)
        made.host("cpu_op", "record_param_comms", 60, 10, thread=2)
        made.launch("gemm", 1, 20)
        made.launch("bias", 30, 50)
        made.launch("ncclKernel_AllReduce(int)", 61, 40, stream=8, thread=2)
        found = self.profile(made)
        rows = [(row["name"], row["kernel_time_us"]) for row in found["operators"]]
        self.assertEqual(
            rows, [("aten::linear", 50), ("ncclKernel_AllReduce", 40), ("aten::mm", 20)]
        )
        self.assertEqual(found["operators"][2]["shapes"][0]["inputs"], "[[2,3],[]]")
        self.assertEqual(
            [(row["name"], row["kernels"]) for row in found["annotations"]], [("backward", 1)]
        )
        self.assertEqual(
            found["communication"], {"time_us": 40, "overlapped_us": 19, "exposed_us": 21}
        )
        self.assertEqual(
            [(step["busy_us"], step["idle_us"]) for step in found["steps"]], [(91, 109)]
        )

    def test_unions_agree_with_counting_each_microsecond(self):
        for seed in range(20):
            draw, made = random.Random(seed), Recording()
            busy = {"nccl": set(), "gemm": set()}
            made.host("user_annotation", "ProfilerStep#1", 100, 200)
            for _ in range(25):
                name, start, length = (
                    draw.choice(list(busy)),
                    draw.randrange(400),
                    draw.randrange(40),
                )
                made.launch(name, start, length, stream=draw.randrange(3), delay=0)
                busy[name] |= set(range(start, start + length))
            found = self.profile(made)
            self.assertEqual(found["communication"]["time_us"], len(busy["nccl"]))
            self.assertEqual(
                found["communication"]["overlapped_us"], len(busy["nccl"] & busy["gemm"])
            )
            self.assertEqual(
                found["steps"][0]["idle_us"],
                len(set(range(100, 300)) - busy["nccl"] - busy["gemm"]),
            )

    def test_long_names_stay_distinct_in_tables_and_text_on_the_page(self):
        made = Recording()
        names = [
            f"void at::native::gemm<{'float, ' * 20}{tile}, {'int, ' * 20}>"
            for tile in (16, 32, 64)
        ]
        for place, name in enumerate([*names, "<script>"]):
            made.launch(name, 30 * place, 5)
        page = self.scratch / "page.html"
        text = self.execute(
            KERNELPROOF, "trace", made.save(self.scratch / "p.json"), "--html", page
        )
        for tile in (16, 32, 64):
            self.assertRegex(text, rf"gemm<float.*\.\.\..*{tile}, int")
        self.assertIn("&lt;script&gt;", page.read_text())
        self.assertNotRegex(page.read_text(), "<script|https?:")
        self.assertIn("device 0, stream 7", page.read_text())
        self.assertIn(
            "would overwrite",
            self.execute(
                KERNELPROOF,
                "trace",
                self.scratch / "p.json",
                "--html",
                self.scratch / "p.json",
                code=2,
            ),
        )

    def test_no_advice_rests_on_a_damaged_recording(self):
        self.assertTrue(self.profile(Recording().loop())["capture_candidates"])
        lost, untimed, hollow, captured = (Recording().loop() for _ in range(4))
        lost.launch(None, 45, 0)
        untimed.launch("a", 45, 0)
        untimed.events[-1]["ts"] = 0
        hollow.launch("first", 400, 5, call="cudaGraphLaunch")
        hollow.add("kernel", "last", 9000, 5, (0, 7), correlation=hollow.launches)
        early = Recording().loop(delay=-9)
        for kind, made in {
            "lost_launches": lost,
            "untimed": untimed,
            "hollow_graphs": hollow,
            "early": early,
        }.items():
            found = self.profile(made)
            self.assertEqual([key for key, count in found["damage"].items() if count], [kind])
            self.assertEqual((len(found["warnings"]), found["capture_candidates"]), (1, []))
            self.assertLess(found["span_us"], 10_000)
        for start, call in (
            (40, "cudaStreamBeginCapture"),
            (45, "cudaLaunchKernel"),
            (50, "cudaStreamEndCapture"),
        ):
            captured.launch(None, start, 0, call=call)
        captured.launch(None, 9000, 0)  # The recording ended before it ran.
        self.assertEqual(self.profile(captured)["warnings"], [])

    def test_launches_that_ran_after_the_recording_ended_are_no_damage(self):
        def lost(made):
            return self.profile(made)["damage"]["lost_launches"]

        def with_gap_at(start):
            made = Recording().loop(1000)
            made.launch(None, start, 0)
            return made

        self.assertEqual([lost(with_gap_at(at)) for at in (15, 29_000, 29_815)], [1, 1, 0])
        self.assertTrue(self.profile(with_gap_at(29_815))["capture_candidates"])
        # A second stream falls ever further behind, and only its first 20 kernels are on record.
        for hole, count in ((None, 0), (10, 1)):
            made = Recording().loop(100)
            for i in range(30):
                name = "slow" if i < 20 and i != hole else None
                made.launch(name, 100 * i + 7, 140, stream=9, delay=3 + 45 * i)
            self.assertEqual(lost(made), count)
        # One long kernel on a side stream excuses one launch, whose kernel may still be running.
        for holes, count in ((1, 0), (50, 49)):
            made = Recording().loop(1000)
            made.launch("long", 7, 16_000, stream=9)
            for i in range(holes):
                made.launch(None, 20_015 + 30 * i, 0)
            self.assertEqual(lost(made), count)

    def test_the_users_pattern_adds_to_the_communication(self):
        made = Recording()
        made.launch("void mine::ring<2>(float*)", 0, 40)
        made.launch("ncclDevKernel_Generic", 100, 7)
        made.launch("gemm", 200, 5)
        path = made.save(self.scratch / "ranks" / "p.json")
        self.assertEqual(self.trace(path)["profile"]["communication"]["time_us"], 7)
        options = "--communication", "mine*ring", "--communication", "typo"
        for found in (
            self.trace(path, *options)["profile"],
            self.trace(path.parent, *options)["profiles"][0],
        ):
            self.assertEqual(found["communication"]["time_us"], 47)
            self.assertEqual(found["warnings"], ["--communication typo matches no kernel"])

    def test_a_folder_passes_over_no_damaged_rank_and_names_what_it_cannot_read(self):
        folder = self.scratch / "ranks"
        whole = Recording().loop().save(folder / "rank0.json")
        (folder / "rank0.nsys-rep").write_text("NVIDIA")
        self.assertEqual(len(self.trace(folder)["profiles"]), 1)
        for text in ("", '{"schemaVersion": 1, "devicePro'):
            (folder / "rank1.json").write_text(text)
            self.assertIn("rank1.json", self.execute(KERNELPROOF, "trace", folder, code=2))
        for path in (whole, folder / "rank1.json"):
            path.unlink()
        self.assertIn("nsys export", self.execute(KERNELPROOF, "trace", folder, code=2))

    def test_the_page_names_its_file_and_opens_with_what_takes_the_time(self):
        busy, talking = Recording(), Recording()
        busy.launch("gemm", 0, 2_500_000)
        talking.launch("gemm", 0, 1000)
        talking.launch("ncclDevKernel", 0, 4000, stream=8)
        page = self.scratch / "page.html"
        for made, finding in (
            (Recording().loop(), "The GPU is idle for 275 µs of 335 µs (82%), and 96% of that"),
            (busy, "The GPU is computing for 2.50 s of 2.50 s (100%). The largest part, 2.50 s"),
            (talking, "The GPU is only communicating, with no kernel beside it, for 3.00 ms"),
        ):
            found = self.trace(made.save(self.scratch / "<my>.json"), "--html", page)
            self.assertTrue(found["finding"].startswith(finding), found["finding"])
            self.assertIn("<title>&lt;my&gt;.json</title>", page.read_text())
            body = re.sub("<[^>]*>|\n", "", page.read_text().partition("<body>")[2])
            self.assertTrue(body.startswith("&lt;my&gt;.json" + finding), body[:200])

    def test_merged_ranks_keep_their_own_calls(self):
        alone = self.profile(Recording().loop())["devices"][0]["host_wait_us"]
        for prefixes, device in ((("[0]", "[1]"), 0), (("", ""), 1)):
            other = Recording(101, device, prefixes[1]).loop(start=11)
            found = self.profile(Recording(prefix=prefixes[0]).loop(), other)
            self.assertEqual(
                [device["host_wait_us"] for device in found["devices"]], [alone, alone]
            )
        found = self.profile(Recording().loop(), Recording(101).loop(start=11))
        self.assertEqual((found["damage"]["unowned"], found["capture_candidates"]), (24, []))

    def test_bare_quotes_in_a_name_cost_no_event_wherever_they_fall(self):
        made, draw = Recording().loop(), random.Random(3)
        parts = ['"', '", ', '"}', '{"a": "b", "c": 1}', 'x.split(",")', "f(3): ", "]("]
        parts += ["\n", '"""\n', '"\r\n  ', '[{"a": "b"}, {"c": "d"}]', "\\d", '\\"', "\t"]
        parts += ['\n{"a": "b", "pid": 4, "c": 5}', '\n{"a": "b", "args": {}}']
        names = ["g" + "".join(draw.choices(parts, k=4)) + "(7): run" for _ in range(6000)]
        lines = [
            f'{{"ph": "X", "cat": "python_function", "name": "{start}{name}", "pid": 1, "ts": 1}}'
            for start, name in zip(['f("', "x = 1\n"] * 3000, names, strict=True)
        ]
        path = self.scratch / "p.json"
        path.write_text(
            "[" + ",\n".join(lines + [json.dumps(event) for event in made.events]) + "]"
        )
        self.assertEqual(self.trace(path)["profile"]["kernels"], 12)
        path.write_text(path.read_text().replace("(7): run", "C:\\"))
        self.assertEqual(self.trace(path)["profile"]["kernels"], 12)
        # A name that has lost its end must not swallow the next event.
        lines = [json.dumps(event) for event in made.events]
        path.write_text("[" + ",\n".join(lines).replace('"b",', '"b,', 1) + "]")
        self.assertIn("line 4 has no end", self.execute(KERNELPROOF, "trace", path, code=2))

    def test_the_straggler_is_the_rank_that_the_others_wait_for(self):
        folder = self.scratch / "ranks"
        for rank, compute in enumerate((100, 100, 180, 100)):
            made = Recording(device=rank)
            made.launch("gemm", 0, compute)
            made.launch("ncclDevKernel_AllReduce", compute, 200 - compute)
            made.save(folder / f"host_{9 - rank}.pt.trace.json", distributedInfo={"rank": rank})
        (folder / "config.json").write_text("{}")
        found = self.trace(folder, "--html", self.scratch / "page.html")
        self.assertEqual([profile["rank"] for profile in found["profiles"]], [0, 1, 2, 3])
        self.assertEqual((found["straggler"]["rank"], found["straggler"]["lag_us"]), (2, 80))
        self.assertIn("The straggler is rank 2", (self.scratch / "page.html").read_text())
        (folder / "host_9.pt.trace.json").write_text("")
        self.assertIn("host_9", self.execute(KERNELPROOF, "trace", folder, code=2))

    def test_compare_judges_each_kernel_and_one_that_is_gone_is_no_failure(self):
        def save(name, kernels):
            made = Recording()
            for i in range(60):
                kernel, length = kernels[i % 3]
                made.launch(kernel, 1000 * i, length * (1 + i % 4) + 0.5)
            return made.save(self.scratch / name)

        base = save("base.json", [("same", 50), ("gone", 50), ("slow", 50)])
        for slow, verdict, code in ((50, "same", 0), (60, "regression", 1)):
            new = save("new.json", [("same", 50), ("fresh", 50), ("slow", slow)])
            found = json.loads(self.execute(KERNELPROOF, "compare", base, new, "--json", code=code))
            verdicts = {result["name"]: result["verdict"] for result in found["results"]}
            self.assertEqual(
                verdicts, {"same": "same", "gone": "removed", "fresh": "added", "slow": verdict}
            )
        self.assertIn(
            "compared only with another",
            self.execute(KERNELPROOF, "compare", base, self.scratch, code=2),
        )

    def test_compare_blames_the_launches_that_raised_the_busy_time_of_a_step(self):
        def save(name, kernels, steps):
            made = Recording()
            for step in range(steps):
                made.host("user_annotation", f"ProfilerStep#{step}", 10_000 * step, 9_000)
                for i, (kernel, length) in enumerate(kernels):
                    made.launch(kernel, 10_000 * step + 500 * i + 5, length + 0.5)
            return made.save(self.scratch / name)

        usual = [("gemm", 400), ("norm", 100)]
        base = save("base.json", usual, 8)
        for kernels, regressed in [
            (usual, []),
            ([*usual, ("cast", 10)], []),
            ([("gemm", 400), ("norm_v2", 100)], []),
            ([*usual, ("cast", 200), ("tiny", 1)], ["cast"]),
            ([("gemm", 400), ("norm_v2", 300)], ["norm_v2"]),
            ([("all_in_one", 490), ("more", 300)], ["all_in_one", "more"]),
            ([*usual, ("norm", 100)], ["norm"]),
        ]:
            with self.subTest(kernels):
                words = ("compare", base, save("new.json", kernels, 12), "--json")
                found = json.loads(self.execute(KERNELPROOF, *words, code=int(bool(regressed))))
                names = [f["subject"] for f in found["findings"] if f["kind"] == "regression"]
                self.assertEqual(sorted(names), regressed)

    def test_tables_are_read_as_they_are_saved_and_unknown_files_are_refused(self):
        path = self.scratch / "gpu.csv"
        rows = [
            "A title",
            "",
            "NAME;Strm;Device;Duration (us);Start (us)",
            '"k(a; b)";7;A100 (1);2.5;10',
            "[CUDA memset];7.0;A100 (1);1;2.0E+01",
        ]
        path.write_text("\ufeff" + "\r\n".join(rows))
        self.assert_figures(
            self.trace(path)["profile"], {"kernels": 1, "memsets": 1, "span_us": 11}
        )
        self.assertEqual([each["stream"] for each in self.trace(path)["profile"]["streams"]], [7])
        path.write_text("\n".join(rows).replace(";10", ";1E+01"))
        self.assertIn("line 4: Start", self.execute(KERNELPROOF, "trace", path, code=2))
        path = self.scratch / "other.json"
        path.write_text('[{"ph": "X", "cat": "blink", "name": "paint", "ts": 1, "dur": 1}]')
        self.assertIn("not understood", self.execute(KERNELPROOF, "trace", path, code=2))

    def test_reported_cases_give_their_right_results(self):
        cases = list(self.reported("trace"))
        for case, done in cases:
            with self.subTest(case["kind"]):
                found = json.loads(done.stdout)
                self.assertEqual(bool(done.stderr), "warns" in case, done.stderr)
                profiles = found.get("profiles") or [found["profile"]]
                for own, expected in zip(
                    profiles, case.get("profiles") or [case.get("profile", {})], strict=True
                ):
                    self.assert_figures(own, expected)
        self.assertGreaterEqual(len(cases), 12)

    def test_real_profiles_give_the_known_values(self):
        folder = self.shared_data("more-profiles")
        for name, expected in json.loads((folder / "expected.json").read_text()).items():
            self.assert_figures(self.trace(folder / name)["profile"], expected)
        found = self.trace(folder.parent / "profiles/a100_nccl.json.gz")["profile"]
        self.assertEqual(
            [round(found["communication"][key]) for key in ("time_us", "overlapped_us")],
            [46876, 7317],
        )
        rows = [
            (row["name"], row["kernels"], round(row["kernel_time_us"]))
            for row in found["operators"]
        ]
        self.assertEqual(
            rows[:2], [("allreduce", 15, 46762), ("aten::convolution_backward", 891, 39138)]
        )
        found = self.trace(folder.parent / "profiles/a100_cudagraph_70.json.gz")["profile"]
        self.assertIn("idle time is overstated", found["warnings"][0])
        pair = [folder / f"resnet50_2021_workers{count}.json.gz" for count in (0, 4)]
        found = json.loads(self.execute(KERNELPROOF, "compare", *pair, "--json"))
        self.assertIn(
            "The gain is idle time, and not faster kernels", found["device_time"]["finding"]
        )
