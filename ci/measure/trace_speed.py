#!/usr/bin/env python3
"""Measures `kernelproof trace` on large made-up inputs, and on any profiles that are named.

Usage: ci/measure/trace_speed.py [PROFILE...]. If HolisticTraceAnalysis is installed, it loads each
named profile and gives its equivalents of the findings, side by side; its import is not counted.
"""

import importlib.util
import shutil
import sys
import tempfile
import time
from pathlib import Path

from usage import measure

EPOCH_NS = 1_700_000_000_000_000_001


def write_tasks(path: Path, rows: int) -> None:
    """A legal phased schedule of 17 tasks a row, on 132 SMs with 16 workers each."""
    tiles, workers = 8 * rows, 132 * 16
    with path.open("w") as file:
        file.write("id,stage,row,tile,sm,worker,visits,start_ns,end_ns\n")
        task = 0
        for stage, count in enumerate((tiles, rows, tiles)):
            for i in range(count):
                row, tile = (i, -1) if stage == 1 else (i // 8, i)
                worker = i * 7919 % workers
                start = EPOCH_NS + stage * 10**9 + i // workers * 5000 + i * 31 % 1000
                place = f"{worker % 132},{worker},1,{start},{start + 3000}"
                file.write(f"{task},{stage},{row},{tile},{place}\n")
                task += 1


def write_profile(path: Path, size: int) -> None:
    """Steps of 500 launches, each with its operator, its call and its kernel."""
    with path.open("w") as file:
        file.write('{"traceEvents": [\n')
        i = written = 0
        while written < size:
            at = EPOCH_NS // 1000 + 20 * i
            host = f'"ph": "X", "pid": 9, "tid": 9, "ts": {at}.125, "dur": 7.5'
            name = f"void at::native::elementwise_kernel<128, {i % 500 * 7 % 61}, float>(int)"
            written += file.write(
                f'{{"cat": "cpu_op", "name": "aten::add", {host}, "args": {{"Ev Idx": {i}}}}},\n'
                f'{{"cat": "cuda_runtime", "name": "cudaLaunchKernel", {host}, '
                f'"args": {{"correlation": {i}}}}},\n'
                f'{{"ph": "X", "cat": "kernel", "name": "{name}", "ts": {at + 9}.5, "dur": 3.25, '
                f'"args": {{"device": 0, "stream": 7, "correlation": {i}, "grid": [4, 1, 1]}}}},\n'
            )
            i += 1
        file.write("{}]}\n")


def holistic_seconds(profile: Path) -> tuple[float, float]:
    """Without the kernels by operator, which take it most of the time, and with them."""
    from hta.trace_analysis import TraceAnalysis

    times = []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(profile, folder)
        for _ in range(3):
            start = time.perf_counter()
            analysis = TraceAnalysis(trace_dir=folder)
            analysis.get_temporal_breakdown(visualize=False)
            analysis.get_gpu_kernel_breakdown(visualize=False)
            analysis.get_gpu_user_annotation_breakdown(visualize=False)
            analysis.get_comm_comp_overlap(visualize=False)
            analysis.get_idle_time_breakdown(visualize=False)
            analysis.get_cuda_kernel_launch_stats(visualize=False)
            times.append(time.perf_counter() - start)
        start = time.perf_counter()
        analysis.get_aten_op_kernels_and_delay()
    return min(times), min(times) + time.perf_counter() - start


def main(profiles: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tasks = Path(folder) / "phased_graph_0_trace.csv"
        write_tasks(tasks, 58_824)
        print("1,000,008 tasks:", measure("trace", tasks, tries=3))
        for megabytes in (250, 1000):
            made_up = Path(folder) / "profile.json"
            write_profile(made_up, megabytes * 10**6)
            print(f"a profile of {megabytes} MB:", measure("trace", made_up, tries=3))
    for profile in profiles:
        ours = measure("trace", profile, tries=3)
        line = f"{profile.name}: {ours}"
        if importlib.util.find_spec("hta"):
            most, whole = (each / ours.seconds for each in holistic_seconds(profile))
            line += (
                f"; HolisticTraceAnalysis takes {whole:.0f}x as long, {most:.0f}x without operators"
            )
        print(line)


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
