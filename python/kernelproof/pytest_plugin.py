"""The `kernelproof` fixture, which pytest finds through this package's entry point."""

from collections.abc import Callable
from typing import Any

import pytest

from .errors import ResourceError
from .measuring import bench
from .run import Run, finding_text


@pytest.fixture
def kernelproof(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Run]:
    """Is called as `bench` is, and fails the test, or skips it if nothing could run here."""

    def measure(*arguments: Any, **keywords: Any) -> Run:
        __tracebackhide__ = True
        keywords.setdefault("out", tmp_path_factory.mktemp("kernelproof"))
        try:
            run = bench(*arguments, **keywords)
        except ResourceError as error:
            pytest.skip(str(error))
        for finding in run.findings:
            if finding["severity"] == "unavailable":
                pytest.skip(finding_text(finding))
            if finding["severity"] != "warning":
                pytest.fail(f"{finding_text(finding)}\n\n{run}", pytrace=False)
        print(run)
        return run

    return measure
