"""The result of `report`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._audit.fixes.repair import repaired
from pandas_outlier._audit.issues.severity import SEVERITIES, Verdict
from pandas_outlier._audit.results.columns import Readings
from pandas_outlier._audit.results.excluded import Redactor
from pandas_outlier._audit.results.tables import cell_table, column_table, fix_table, issue_table
from pandas_outlier._audit.views import text
from pandas_outlier._audit.views.data import ColumnData, ReportData
from pandas_outlier._audit.views.page import page_title, report_view
from pandas_outlier._display import html
from pandas_outlier._display.values import plain_values


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The audit of a table, as made by `report`. A notebook shows it as a page.

    Its findings are in four tables: `issues`, `cells`, `fixes` and `columns`.
    """

    _data: ReportData
    _readings: Readings
    _redactor: Redactor

    @property
    def issues(self) -> pd.DataFrame:
        """A line for each thing to decide, in order of priority. Lines can be given to `accept`.

        It has a `key` that names the issue on any day, its `column`, `cause` and `severity`
        ("error", "doubt" or "tidy"), how many `rows` and their `positions`, the `low` and `high`
        of its numbers, its `evidence` on the scale of `find`, and a sentence as `text`. Issues
        about the table as a whole have the cause "share", "shift", "count", "repeat" or "gap".
        """
        return issue_table(self._data.issues)

    @property
    def fixes(self) -> pd.DataFrame:
        """A line for each suggested change, in the order of `issues`. It is `repair`'s preview.

        It has a `key`, the `column` and `cause`, how many `cells` it changes, the `fix` in words,
        and one cell as `found` and `suggested`. A fix is `sure` if `repair()` applies it by
        default, and `likely` if it has a `witness`: evidence beyond the value being unusual.
        """
        return fix_table(self._data.fixes)

    @property
    def verdict(self) -> Verdict:
        """The report in one word: "pass", "warn", or "fail" if a job should stop.

        It fails with an issue about the table as a whole, a broken check or a changed schema. A
        baseline's report also fails if clearly more rows look wrong than in the history's own
        batches. Any other fails with an issue whose severity is "error". A report that does not
        fail warns if a cell is suspect, and otherwise passes.
        """
        return self._data.verdict

    @property
    def columns(self) -> pd.DataFrame:
        """A line for each column of the frame, which says how it was read.

        It has the `column`, `read_as`, whether it was `examined`, how many cells are `missing` and
        `distinct`, its `low` and `high`, how many `issues` it has, and a `note`.
        """
        return column_table(self._columns)

    @cached_property
    def _columns(self) -> list[ColumnData]:
        issues = Counter(issue.column for issue in self._data.issues)
        return [self._readings.line(j, issues) for j in range(self._data.frame.shape[1])]

    @property
    def cells(self) -> pd.DataFrame:
        """A line for each cell with a clear reason, with the frame's index.

        It has the row's `position`, the `column`, what was `found` there and its `cause`, whether
        `repair()` changes it by default (`repairable`), the `suggested` value, the number that was
        `expected` if there is one, the `key` of its line of `issues`, and its `reason`.
        """
        return cell_table(self._data.cells, self._data.frame)

    def mask(self) -> pd.DataFrame:
        """Return booleans with the frame's index and columns, true at the cells of `cells`."""
        mask = np.zeros(self._data.frame.shape, dtype=bool)
        for cell in self._data.cells:
            mask[cell.position, cell.column] = True
        return pd.DataFrame(mask, self._data.frame.index, self._data.frame.columns)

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
        return repaired(self._data, fixes)

    def summary(self) -> str:
        """Return a few lines to paste into a message."""
        return text.summary(self._data)

    def to_dict(self) -> dict[str, Any]:
        """Return the `title`, `verdict`, `counts`, `issues` and `fixes` as JSON values.

        A report on flagged rows also has their `types`. Each has its number of `rows`, their
        `positions`, a sentence as `text`, and an `example` with its `position` and `reason`.
        """
        data = self._data
        counts: dict[Any, int] = {
            "rows": data.examined,
            "suspect_rows": data.suspect_rows,
            "suspect_cells": len(data.cells),
            "issues": len(data.issues),
            **{own: sum(issue.severity == own for issue in data.issues) for own in SEVERITIES},
            "fixes": len(data.fixes),
            "sure_fixes": sum(fix.sure for fix in data.fixes),
            "likely_fixes": sum(fix.likely for fix in data.fixes),
            "left_out": data.left_out,
        }
        types = [
            {
                "rows": len(own.positions),
                "positions": list(own.positions),
                "text": own.text,
                "example": {"position": own.example, "reason": own.example_reason},
            }
            for own in data.triage.types
        ]
        return {
            "title": data.title,
            "verdict": self.verdict,
            "counts": counts,
            "issues": plain_values(self.issues.to_dict("records")),
            "fixes": plain_values(self.fixes.to_dict("records")),
        } | ({"types": types} if data.look_for is None else {})

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return one self-contained page of under 2 MB, which says what it had to cut.

        It shows real rows with their index, but no column that was excluded with `ignore=` or
        `features=`. A baseline's report shows only the columns that the baseline holds.

        Parameters
        ----------
        path : str or path, optional
            Also write the page there.

        Returns
        -------
        str
        """
        return html.page(page_title(self._data), self._view, path)

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Write a workbook with the sheets "Rows", "Issues", "Cells", "Fixes" and "Columns".

        The first has the suspect rows, and the others are the tables of this report. The lines
        that a reviewer keeps in "Fixes" can be given to `repair`, and those in "Issues" to
        `accept`. It leaves out the same columns as `to_html`.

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
        from pandas_outlier._audit.views.excel import write_workbook

        data = self._redactor.report(self._data)
        tables = {
            "Issues": issue_table(data.issues),
            "Cells": cell_table(data.cells, data.frame),
            "Fixes": fix_table(data.fixes),
            "Columns": self.columns.iloc[data.columns],
        }
        write_workbook(data, tables, path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._view

    @cached_property
    def _view(self) -> str:
        data = self._redactor.report(self._data)
        return report_view(data, [self._columns[j] for j in data.columns])
