"""The CUDA path, on the host model and over stand-ins."""

import os
import shutil
from pathlib import Path
from unittest.mock import Mock

import kernelproof as kp
import pytest
from kernelproof.pytorch.graphs import capture

PACKAGE = Path(os.environ["KERNELPROOF_BIN"]).parent / "package-on-model"
pytestmark = pytest.mark.skipif(not PACKAGE.exists(), reason="built without the host model")


def cases_of(execute, *options):
    execute(Path(__file__).with_name("on_model.py"), "run", *options, PYTHONPATH=str(PACKAGE))
    assert kp.verify("run")["problems"] == []
    return list(kp.load("run").summary["cases"].values())


def test_a_framework_that_captures_has_both_twins_and_work_on_another_stream_is_refused(execute):
    first, second = cases_of(execute, "--captures")
    for case in (first, second):
        assert case["device"]["simulated"] and case["graphs"]["right_graph"]["kernel_nodes"] == 1
        assert list(case["variants"]) == [
            "right_stream",
            "right_graph",
            "forked_stream",
            "forked_graph",
        ]
        assert case["graphs"]["forked_graph"]["critical_path_us"] > 0
        assert all(
            case["graphs"]["forked_graph"][f"{it}_us"] > 0 for it in ("capture", "instantiate")
        )
        assert all("kernel_busy_us" in metrics for metrics in case["variants"].values())
        assert "the stream that is given" in case["twins"]["aside_graph"]["reason"]
        reasons = {name: twin["reason"] for name, twin in case["twins"].items()}
        assert "never joined" in reasons["unjoined_graph"]
        assert "getCurrentCUDAStream" in reasons["on_stream_0_graph"]
        assert "stream 0" not in reasons["wrong_stream"] + reasons["wrong_graph"]
    attached = ["CUPTI has been attached" in " ".join(case["notes"]) for case in (first, second)]
    assert attached == [False, True]  # Other notes depend on the times.


@pytest.mark.parametrize("library", [(), ("--as", "cupy"), ("--as", "numba.cuda")])
def test_without_a_capture_every_stream_is_waited_for(execute, library):
    for case in cases_of(execute, *library):
        assert list(case["variants"]) == [
            f"{name}_stream" for name in ("right", "aside", "forked", "unjoined", "on_stream_0")
        ]
        assert "a wait for the whole GPU" in case["twins"]["aside_graph"]["reason"]


def large_case(execute, *variants, **environment):
    """With the bytes for each element that were brought to the host."""
    script = Path(__file__).with_name("large_on_model.py")
    printed = execute(script, "run", *variants, PYTHONPATH=str(PACKAGE), **environment)
    assert kp.verify("run")["problems"] == []
    (case,) = kp.load("run").summary["cases"].values()
    return case, float(printed.split("brought ")[1].split()[0])


def test_only_what_a_run_hashes_leaves_the_gpu(execute):
    case, brought = large_case(execute, "plain", "transposed", "wide", "varies")
    assert len(case["variants"]) == 4
    # Of both fixtures and the new input; of both fixtures, where `varies` has sums of its own.
    inputs, outputs = 3 * (8 + 2), 2 * (4 + 4 + 4)
    assert inputs < brought <= inputs + outputs


def test_a_gpu_with_no_memory_to_spare_gives_the_same_verdicts(execute):
    reasons = []
    for shortage in ({}, {"KERNELPROOF_MODEL_MEMORY_MIB": "32"}, {"CROWDED": "1"}):
        case, _ = large_case(execute, "transposed", "wrong", **shortage)
        assert list(case["variants"]) == ["transposed_stream"]
        reasons.append(case["twins"]["wrong_stream"]["reason"])
        shutil.rmtree("run")
    assert len(set(reasons)) == 1 and "result0[39, 1023]" in reasons[0]


def steps_of(torch):
    names = [call[0].rpartition(".")[2].removeprefix("_cuda_") for call in torch.mock_calls]
    return [name for name in names if name.startswith(("capture", "clear", "work", "end", "rele"))]


def test_cublas_workspaces_are_cleared_on_both_sides_of_a_capture():
    torch = Mock()
    assert capture(torch, torch.work) is torch.cuda.CUDAGraph().replay
    clear = "clearCublasWorkspaces"
    assert steps_of(torch) == [clear, "capture_begin", "work", "capture_end", clear]


@pytest.mark.parametrize("is_invalidated", [False, True])
def test_a_failed_capture_gives_its_first_error_and_is_released_once(is_invalidated):
    torch = Mock()
    torch.work.side_effect = RuntimeError("it synchronized")
    torch.cuda.CUDAGraph().capture_end.side_effect = [RuntimeError("invalid")] * is_invalidated + [
        0
    ]
    with pytest.raises(kp.Unavailable, match="it synchronized"):
        capture(torch, torch.work)
    recovery = ["endAllocateToPool", "releasePool", "capture_begin", "capture_end"]
    assert steps_of(torch)[4:-1] == recovery * is_invalidated
