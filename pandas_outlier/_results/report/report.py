"""The result of `report`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd

from pandas_outlier._render import html
from pandas_outlier._render.report import text
from pandas_outlier._render.report.facts import ReportFacts
from pandas_outlier._render.report.page import report_view
from pandas_outlier._results.reasons.tables import as_texts, column_labels
from pandas_outlier._results.report.cells import WrongCell, mended
from pandas_outlier._warnings import quoted


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Reasons for a reader who will not run code. `report` makes it, and a notebook shows it."""

    _facts: ReportFacts
    _reasons: pd.DataFrame
    _overall: pd.DataFrame
    _cells: list[WrongCell]
    _frame: pd.DataFrame

    @property
    def patterns(self) -> pd.DataFrame:
        """Like reasons rolled up, largest first: `pattern`, `rows` (a count) and their `labels`.

        Each row is in one pattern, that of its first reason.
        """
        index = self._facts.rows.index
        lines = [(p.text, len(p.lines), index[p.lines].tolist()) for p in self._facts.patterns]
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
        """Whether there is no clear reason and no overall finding."""
        return self._overall.empty and not self._reasons.clear.any()

    @property
    def cells(self) -> pd.DataFrame:
        """A line for each cell with a clear reason, with the frame's index. It is `repair`'s log.

        It has the row's `position`, the `column`, what was `found` there and its `cause`, whether
        it is `repairable`, the `suggested` value, and its `pattern`.
        """
        cells, frame = self._cells, self._frame
        positions = np.array([cell.row for cell in cells], dtype=np.int64)
        data = {
            "position": positions,
            "column": column_labels([frame.columns[cell.column] for cell in cells]),
            "found": pd.Series([cell.found for cell in cells], dtype=object),
            "cause": as_texts([cell.cause for cell in cells]),
            "repairable": np.array([cell.is_repairable for cell in cells], dtype=bool),
            "suggested": pd.Series([cell.suggested for cell in cells], dtype=object),
            "pattern": as_texts([cell.pattern for cell in cells]),
        }
        return pd.DataFrame(data).set_axis(frame.index[positions])

    def mask(self) -> pd.DataFrame:
        """Booleans with the frame's index and columns, true at the cells of `cells`."""
        mask = np.zeros(self._frame.shape, dtype=bool)
        mask[[cell.row for cell in self._cells], [cell.column for cell in self._cells]] = True
        return pd.DataFrame(mask, self._frame.index, self._frame.columns)

    def repair(self, patterns: str | Iterable[str] | None = None) -> pd.DataFrame:
        """A copy of the frame with the suggestions of `cells` put in.

        Parameters
        ----------
        patterns : str or list of them, optional
            Mend only the cells of these patterns, given by their text.

        Returns
        -------
        DataFrame
            Other cells are unchanged, and so are dtypes where the values fit.

        Raises
        ------
        ValueError
            If the report has no such pattern.
        """
        known = {p.text for p in self._facts.patterns} | {cell.pattern for cell in self._cells}
        if isinstance(patterns, pd.DataFrame) and "pattern" in patterns:
            patterns = patterns["pattern"]
        chosen = (
            known
            if patterns is None
            else {patterns}
            if isinstance(patterns, str)
            else set(patterns)
        )
        if unknown := chosen - known:
            raise ValueError(
                f"The report has no pattern {quoted(sorted(unknown, key=str))}. "
                f"It has {quoted(sorted(known)) or 'none'}."
            )
        return mended(
            self._frame, [c for c in self._cells if c.is_repairable and c.pattern in chosen]
        )

    def summary(self) -> str:
        """A few lines to paste into a message."""
        return text.summary(self._facts)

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
        """Write sheets of the rows, the patterns, the cells, the reasons and the overall findings.

        The lines that are kept in "Reasons" and "Overall" can be given to `accept`.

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

        tables = {"Cells": self.cells, "Reasons": self._reasons, "Overall": self._overall}
        write_workbook(self._facts, tables, path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._view

    @cached_property
    def _view(self) -> str:
        return report_view(self._facts)
