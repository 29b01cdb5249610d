"""The `kernelproof` fixture, which pytest finds through this package's entry point."""

from collections.abc import Callable
from typing import Any

import pytest

from .measuring import bench
from .run import Run


@pytest.fixture
def kernelproof(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Run]:
    """Is called as `bench` is, and fails the test unless the run is ok."""

    def measure(*arguments: Any, **keywords: Any) -> Run:
        __tracebackhide__ = True
        keywords.setdefault("out", tmp_path_factory.mktemp("kernelproof"))
        run = bench(*arguments, **keywords)
        if not run.ok:
            pytest.fail(str(run), pytrace=False)
        print(run)
        return run

    return measure
