"""The result of `report`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._reasons.policy.gravity import SEVERITIES, Verdict
from pandas_outlier._render import html
from pandas_outlier._render.report import text
from pandas_outlier._render.report.facts import ReportFacts
from pandas_outlier._render.report.page import report_view
from pandas_outlier._results.reasons.tables import as_texts, column_labels, optional_labels
from pandas_outlier._results.report.columns import Readings
from pandas_outlier._results.report.mending import Mender
from pandas_outlier._results.report.plain import records
from pandas_outlier._results.report.repair import repaired


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Reasons for a reader who will not run code. `report` makes it, and a notebook shows it."""

    _facts: ReportFacts
    _reasons: pd.DataFrame
    _overall: pd.DataFrame
    _mender: Mender
    _readings: Readings

    @property
    def issues(self) -> pd.DataFrame:
        """A line for each thing to decide, gravest first. Its lines can be given to `accept`.

        It has a `key` that names the issue on any day, its `column`, `cause` and `severity`
        ("error", "doubt" or "tidy"), how many `rows` and their `positions`, the `low` and `high`
        of its numbers, its `evidence`, and a sentence as `text`.
        """
        issues = self._facts.issues
        data = {
            "key": as_texts([issue.key for issue in issues]),
            "column": optional_labels([issue.column for issue in issues]),
            "cause": as_texts([issue.cause for issue in issues]),
            "severity": as_texts([issue.severity for issue in issues]),
            "rows": np.array([len(issue.positions) for issue in issues], dtype=np.int64),
            "positions": pd.Series([list(issue.positions) for issue in issues], dtype=object),
            **{
                end: np.array([getattr(i, end) for i in issues], dtype=float)
                for end in ("low", "high", "evidence")
            },
            "text": as_texts([issue.text for issue in issues]),
        }
        return pd.DataFrame(data)

    @property
    def fixes(self) -> pd.DataFrame:
        """A line for each suggested change, in the order of `issues`. It is `repair`'s preview.

        It has a `key`, the `column` and `cause`, how many `cells` it changes, the `fix` in words,
        and one cell as `found` and `suggested`. A fix is `sure` if `repair()` applies it by
        default, and `likely` if it has a `witness`: evidence beyond the value being unusual.
        """
        fixes = self._facts.fixes
        data = {
            "key": as_texts([fix.key for fix in fixes]),
            "column": optional_labels([fix.column for fix in fixes]),
            "cause": as_texts([fix.cause for fix in fixes]),
            "cells": np.array([fix.cells for fix in fixes], dtype=np.int64),
            "fix": as_texts([fix.fix for fix in fixes]),
            "found": pd.Series([fix.found for fix in fixes], dtype=object),
            "suggested": pd.Series([fix.suggested for fix in fixes], dtype=object),
            "sure": np.array([fix.sure for fix in fixes], dtype=bool),
            "likely": np.array([fix.witness is not None for fix in fixes], dtype=bool),
            "witness": as_texts([fix.witness for fix in fixes]),
        }
        return pd.DataFrame(data)

    @property
    def patterns(self) -> pd.DataFrame:
        """Like reasons rolled up, largest first: `pattern`, `rows` (a count) and their `labels`.

        Each row is in one pattern, that of its first reason.
        """
        index = self._mender.frame.index
        lines = [
            (text, len(own), index[own].tolist()) for text, own in self._facts.patterns.items()
        ]
        lines.sort(key=lambda line: -line[1])
        table = pd.DataFrame(lines, columns=["pattern", "rows", "labels"])
        return table.astype({"pattern": str, "rows": "int64"})

    @property
    def reasons(self) -> pd.DataFrame:
        """The table of reasons, as from `find` or `explain(layout="long")`."""
        return self._reasons.copy()

    @property
    def overall(self) -> pd.DataFrame:
        """Findings about no single cell: `column`, `kind`, `evidence` and `reason`.

        The kinds are "share", "shift", "count", "repeat" and "gap".
        """
        return self._overall.copy()

    @property
    def ok(self) -> bool:
        """Whether there is no clear reason, no overall finding and no reported mismatch."""
        return self.verdict == "pass"

    @property
    def verdict(self) -> Verdict:
        """ "pass" if it is `ok`, "fail" if a job should stop, and else "warn".

        It fails with an overall finding, a broken check or a changed schema. A baseline's report
        also fails if clearly more rows look wrong than in the history's own batches. Any other
        fails with an issue whose severity is "error".
        """
        return self._facts.verdict

    @property
    def columns(self) -> pd.DataFrame:
        """A line for each column of the frame, which says how it was read.

        It has the `column`, `read_as`, whether it was `examined`, how many cells are `missing` and
        `distinct`, its `low` and `high`, how many `issues` it has, and a `note`.
        """
        return self._columns.copy()

    @cached_property
    def _columns(self) -> pd.DataFrame:
        return self._readings.table(self._facts.issues)

    @property
    def cells(self) -> pd.DataFrame:
        """A line for each cell with a clear reason, with the frame's index. It is `repair`'s log.

        It has the row's `position`, the `column`, what was `found` there and its `cause`, whether
        its fix is sure (`repairable`), the `suggested` value, the `expected` number, the `key` of
        its line of `issues`, its `reason` as a sentence, and its `pattern`.
        """
        cells, frame = self._mender.cells, self._mender.frame
        positions = np.array([cell.row for cell in cells], dtype=np.int64)
        data = {
            "position": positions,
            "column": column_labels([frame.columns[cell.column] for cell in cells]),
            "found": pd.Series([cell.found for cell in cells], dtype=object),
            "cause": as_texts([cell.cause for cell in cells]),
            "repairable": np.array([cell.is_sure for cell in cells], dtype=bool),
            "suggested": pd.Series([cell.suggested for cell in cells], dtype=object),
            "expected": np.array([cell.expected for cell in cells], dtype=float),
            "key": as_texts([cell.key for cell in cells]),
            "reason": as_texts([cell.reason for cell in cells]),
            "pattern": as_texts([cell.pattern for cell in cells]),
        }
        return pd.DataFrame(data).set_axis(frame.index[positions])

    def mask(self) -> pd.DataFrame:
        """Booleans with the frame's index and columns, true at the cells of `cells`."""
        mask = np.zeros(self._mender.frame.shape, dtype=bool)
        mask[
            [cell.row for cell in self._mender.cells], [cell.column for cell in self._mender.cells]
        ] = True
        return pd.DataFrame(mask, self._mender.frame.index, self._mender.frame.columns)

    def repair(self, *, fixes: pd.DataFrame | str | Iterable[str] | None = None) -> pd.DataFrame:
        """Return a copy of the frame with some of the suggested fixes applied.

        By default only leading and trailing whitespace is stripped, in every column of text, and a
        warning says if other fixes were left out. An unusual value may still be right, so nothing
        else changes unless you ask.

        Parameters
        ----------
        fixes : "likely", DataFrame or list of str, optional
            With "likely", also apply the fixes that have a `witness`. With lines of `fixes`, apply
            exactly those. Only their `key` is read, so they may come back from a file, and a list
            of keys will do. Only lines that you name convert a column or drop rows.

        Returns
        -------
        DataFrame
            Other cells are unchanged, and so are dtypes where the values fit.

        Raises
        ------
        ValueError
            If the report has no such fix.
        """
        return repaired(self._mender, self._facts.fixes, fixes)

    def summary(self) -> str:
        """A few lines to paste into a message."""
        return text.summary(self._facts)

    def to_dict(self) -> dict[str, Any]:
        """The `verdict`, `ok`, the `counts`, the `issues` and the `fixes`, as JSON values."""
        facts = self._facts
        counts = {"rows": facts.examined, "suspect_rows": len(facts.suspects)}
        counts |= {"suspect_cells": len(self._mender.cells), "issues": len(facts.issues)}
        counts |= {own: sum(i.severity == own for i in facts.issues) for own in SEVERITIES}
        counts |= {"fixes": len(facts.fixes), "sure_fixes": sum(fix.sure for fix in facts.fixes)}
        counts["likely_fixes"] = sum(fix.witness is not None for fix in facts.fixes)
        return {
            "title": facts.title,
            "verdict": self.verdict,
            "ok": self.ok,
            "counts": counts | {"left_out": facts.left_out},
            "issues": records(self.issues),
            "fixes": records(self.fixes),
        }

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """One self-contained page of under 2 MB. It says what it had to cut.

        Parameters
        ----------
        path : str or path, optional
            Also write the page there.

        Returns
        -------
        str
        """
        return html.page(self._facts.title or text.headline(self._facts), self._view, path)

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Write a workbook: a sheet of the suspect rows, and one for each table of this report.

        The lines that a reviewer keeps in "Fixes" can be given to `repair`, and those in "Issues",
        "Reasons" and "Overall" to `accept`.

        Parameters
        ----------
        path : str or path

        Raises
        ------
        ImportError
            Without openpyxl.
        ValueError
            If there are more rows or columns than a sheet holds.
        """
        from pandas_outlier._render.report.excel import write_workbook

        tables = {"Issues": self.issues, "Fixes": self.fixes}
        tables |= {"Cells": self.cells, "Reasons": self._reasons, "Overall": self._overall}
        tables["Columns"] = self.columns
        write_workbook(self._facts, tables, path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._view

    @cached_property
    def _view(self) -> str:
        return report_view(self._facts, self.columns)
