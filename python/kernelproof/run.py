"""A stored run."""

import html
import io
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core


class Run:
    """Print it for its tables. In a notebook it shows its report."""

    def __init__(self, stored: _core.StoredRun, strict: bool = False) -> None:
        self._stored, self._strict = stored, strict
        self.path = Path(stored.folder()).absolute()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Every figure, as in summary.json."""
        document: dict[str, Any] = json.loads(self._stored.document())
        return document

    @property
    def weak(self) -> list[str]:
        """Why a proof is weak, case by case."""
        return [
            f"{name}: {reason}"
            for name, case in self.summary["cases"].items()
            for reason in case["proof"]["weak"]
        ]

    @property
    def ok(self) -> bool:
        """Whether it is whole and unchanged, and no variant was wrong."""
        is_whole = not self.summary["missing_cases"] and not self.summary["changed_files"]
        return self._stored.passed() and is_whole and not (self._strict and self.weak)

    def to_pandas(self) -> Any:
        """A row for each sample, with the columns of the CSV export."""
        import pandas

        frame = pandas.read_csv(
            io.StringIO(self._stored.csv()), keep_default_na=False, na_values=[""]
        )
        return frame.replace(r"^'", "", regex=True)  # That mark is for spreadsheets.

    def __str__(self) -> str:
        return re.sub(r"\033\[\d+m", "", self._stored.text()).rstrip()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        page = html.escape(_core.StoredRun(str(self.path)).report())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:720px;border:0"></iframe>'


def load(path: str | os.PathLike[str]) -> Run:
    """Opens a run or a review bundle, whichever language made it."""
    return Run(_core.StoredRun(os.fspath(path)))
