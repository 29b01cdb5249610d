"""The `kernelproof` fixture, which pytest finds through this package's entry point."""

import re
from collections.abc import Callable
from typing import Any

import pytest

from .errors import ResourceError
from .measuring import bench
from .run import Run, finding_text


def headline(run: Run, finding: dict[str, str]) -> str:
    """pytest's summary has room for a few words, so the wrong value comes first."""
    case, _, twin = finding["subject"].partition("/")
    cases = run.summary["cases"]
    variant = cases.get(case, {}).get("twins", {}).get(twin, {}).get("variant")
    if variant is None:
        return finding_text(finding)
    place = f" (in {case})" * (len(cases) > 1)
    if value := re.search(r"\S+ = \S+, where \S+ is expected", finding["message"]):
        return f"{variant} is wrong: {value[0]}{place}"
    activity, _, cause = finding["message"].partition(": ")
    return f"{variant} failed: {cause or activity}{place}"


@pytest.fixture
def kernelproof(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Run]:
    """Is called as `bench` is, and fails the test, or skips it if nothing could run here."""

    def measure(*arguments: Any, **keywords: Any) -> Run:
        __tracebackhide__ = True
        if "out" not in keywords:
            keywords = {
                "out": tmp_path_factory.mktemp("kernelproof"),
                "tensors": "small",
            } | keywords
        try:
            run = bench(*arguments, **keywords)
        except ResourceError as error:
            pytest.skip(str(error))
        for finding in run.findings:
            if finding["severity"] == "unavailable":
                pytest.skip(finding_text(finding))
            if finding["severity"] != "warning":
                pytest.fail(f"{headline(run, finding)}\n\n{run}", pytrace=False)
        print(run)
        return run

    return measure
