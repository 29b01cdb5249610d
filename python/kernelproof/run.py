"""A stored run."""

import html
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core


def finding_text(finding: dict[str, str]) -> str:
    return ": ".join(filter(None, (finding["subject"], finding["message"])))


class Run:
    """Print it for its tables. In a notebook it shows its report."""

    def __init__(self, stored: _core.StoredRun) -> None:
        self._stored = stored
        self.exit_code = stored.exit_code()
        self.path = Path(stored.folder()).absolute()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Every figure, as in summary.json."""
        document: dict[str, Any] = json.loads(self._stored.document())
        return document

    @property
    def findings(self) -> list[dict[str, str]]:
        """All that decided `ok`, and the warnings."""
        return list(self.summary["findings"])

    @property
    def weak(self) -> list[str]:
        """Why a proof is weak, case by case."""
        return [finding_text(each) for each in self.findings if each["kind"] == "weak_proof"]

    @property
    def ok(self) -> bool:
        """Whether the command would exit with 0."""
        return self.exit_code == 0

    def to_pandas(self) -> Any:
        """A row for each sample, with the columns of the CSV export, and one for each variant that
        has no time. `status` and `reason` tell them apart."""
        import pandas

        titles, *rows = self._stored.samples()
        return pandas.DataFrame(rows, columns=titles)

    def __str__(self) -> str:
        return self._stored.text().rstrip()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        page = html.escape(_core.StoredRun(str(self.path)).report())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:720px;border:0"></iframe>'


def load(path: str | os.PathLike[str]) -> Run:
    """Opens a run or a review bundle, whichever language made it."""
    return Run(_core.StoredRun(os.fspath(path)))
