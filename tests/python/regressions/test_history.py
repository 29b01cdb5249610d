"""history and its page, on real runs whose times are then set by the test."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

from support import BIN, HOSTILE, KERNELPROOF, SMALL, SetTimes


class History(SetTimes):
    def nightly(self, *options):
        source = self.measure("source", *SMALL, *options)
        levels = [1, 1.01, 1.6, 0.99, 1, 1.01, 1.3, 1.31, 1.29, 1.3]
        return [self.with_times(source, f"day{day}", x, day) for day, x in enumerate(levels, 1)]

    def test_it_sorts_by_time_and_marks_where_a_shift_began(self):
        runs = self.nightly("--label", "branch=main")[::-1]
        found = json.loads(self.execute(KERNELPROOF, "history", *runs, "--json"))
        self.assertEqual([[s["run"] for s in b["shifts"]] for b in found["benchmarks"]], [[], [6]])
        self.assertRegex(
            self.execute(KERNELPROOF, "history", *runs, "--only", "graph"),
            r"day7 .*branch=main +<- shift",
        )

    def test_check_fails_until_the_entry_that_it_prints_is_in_the_policy(self):
        junit, policy = self.scratch / "history.xml", self.scratch / "policy.toml"
        words = (KERNELPROOF, "history", *self.nightly(), "--check", "--junit", junit)
        text = self.execute(*words, code=1)
        self.assertRegex(text, r"fused_graph .* slower +\d\d% slower since day7 \(abc0007\)")
        failed = ElementTree.parse(junit).findall(".//testcase[failure]")
        self.assertEqual([case.get("name") for case in failed], ["row-1x8/fused_graph"])
        policy.write_text(text[text.index("[[accept]]") :])
        self.assertIn("1 accepted", self.execute(*words, "--policy", policy))
        self.assertEqual(ElementTree.parse(junit).find("testsuite").get("failures"), "0")

    def test_check_fails_on_a_failure_in_the_newest_run_alone(self):
        runs = []
        for variant, code in (("fused", 0), ("nan", 1), ("fused", 0)):
            runs.append(self.scratch / str(len(runs)))
            words = ("run", "--device", "cpu", *SMALL, "--variant", variant, "--out", runs[-1])
            self.execute(BIN / "kernelproof-planted", *words, code=code)
        self.execute(KERNELPROOF, "history", *runs[:2])
        self.assertIn(
            "2 failing", self.execute(KERNELPROOF, "history", *runs[:2], "--check", code=1)
        )
        self.assertIn("2 gone", self.execute(KERNELPROOF, "history", *runs, "--check"))
        (runs[2] / "manifest.json").unlink()
        self.execute(KERNELPROOF, "history", *runs, "--check", code=1)

    def test_a_rename_joins_two_histories_and_what_is_gone_does_not_pass(self):
        runs = [self.measure(c, *SMALL[2:], "--case", c) for c in ("row-2x8", "row-3x8")]
        page, policy = self.scratch / "page.html", self.scratch / "policy.toml"
        self.assertIn("2 gone, 2 added", self.execute(KERNELPROOF, "report", *runs, "--out", page))
        self.assertIn("passed its gates, in 1 case", page.read_text())
        files = [self.scratch / f"{night}.json" for night in range(8)]
        for night, path in enumerate(files):
            entry = {"name": "old/1" if night < 4 else "new/1", "real_time": 1 + night // 4}
            path.write_text(json.dumps({"benchmarks": [entry]}))
        self.execute(KERNELPROOF, "history", *files, "--check")
        policy.write_text('[[rename]]\nfrom = "old/*"\nto = "new/*"\n')
        text = self.execute(KERNELPROOF, "history", *files, "--check", "--policy", policy, code=1)
        self.assertRegex(text, "new/1 .* 2.0 times as slow since 4.json")

    def test_the_page_renders_in_chromium_and_filters_and_labels_stay_text(self):
        runs = self.nightly(
            "--label", f"note={HOSTILE}", "--case", "dag-1-balanced", "--variant", "dag"
        )
        page = self.scratch / "report.html"
        self.execute(KERNELPROOF, "report", *runs, "--against", runs[0], "--out", page)
        self.execute(KERNELPROOF, "report", runs[0], "--out", runs[0] / "report.html", code=2)
        self.assertNotIn(str(self.scratch), (runs[0] / "report.html").read_text())
        self.assertNotRegex(page.read_text(), r"https?:|<script src|<link")
        self.assertRegex(
            page.read_text(), r"2026-01-07 00:00 day7 \(abc0007\)&#10;12.9/13.0/13.1 µs"
        )
        if not shutil.which("chromium"):
            self.skipTest("Chromium is not installed")
        frame = self.scratch / "frame.html"
        frame.write_text("""<iframe src=report.html width=360 onload="
            const page = this.contentDocument, box = page.querySelector('input');
            const charts = () => [...page.querySelectorAll('#filtered figure')]
                .filter(each => each.offsetParent).map(each => each.querySelector('b').innerText);
            const all = charts(), fits = page.documentElement.scrollWidth <= 360;
            box.value = 'DAG stream';
            box.dispatchEvent(new Event('input'));
            document.title = JSON.stringify([fits, page.title,
            [...page.images].map(image => image.naturalWidth), page.querySelector('h1').innerText,
            page.body.innerText.includes('note=<img src=x'), all[0], charts()])"></iframe>""")
        flags = "--headless --no-sandbox --allow-file-access-from-files"
        flags += " --disable-background-networking --dump-dom"
        words = [
            "chromium",
            *flags.split(),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.scratch}/profile",
            frame.as_uri(),
        ]
        dom = subprocess.run(words, capture_output=True, text=True, timeout=120).stdout
        fits, title, images, verdict, *rest = json.loads(re.search("<title>(.*)</title>", dom)[1])
        self.assertEqual((fits, title, images), (True, "kernelproof report", [400] * 4))
        self.assertEqual(rest, [True, "row-1x8/fused_graph", ["dag-1-balanced/dag_stream"]])
        self.assertIn("After 10 runs: 1 slower, 3 steady.", verdict)
