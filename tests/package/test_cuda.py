"""The CUDA path, on the host model."""

import os
from pathlib import Path

import kernelproof as kp
import pytest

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
        assert list(case["variants"]) == ["right_stream", "right_graph"]
        assert all("kernel_busy_us" in metrics for metrics in case["variants"].values())
        assert "the stream that is given" in case["twins"]["aside_graph"]["reason"]
    attached = ["CUPTI has been attached" in " ".join(case["notes"]) for case in (first, second)]
    assert attached == [False, True]  # Other notes depend on the times.


def test_without_a_capture_every_stream_is_waited_for(execute):
    for case in cases_of(execute):
        assert list(case["variants"]) == ["right_stream", "aside_stream"]
        assert "a wait for the whole GPU" in case["twins"]["aside_graph"]["reason"]
