"""The result of `report`."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import pandas as pd

from pandas_outlier._render import html
from pandas_outlier._render.report import text
from pandas_outlier._render.report.facts import ReportFacts
from pandas_outlier._render.report.page import report_view


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Reasons for a reader who will not run code. `report` makes it, and a notebook shows it."""

    _facts: ReportFacts
    _reasons: pd.DataFrame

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
        """Write a sheet of the rows, each suspect cell colored, and a sheet of the patterns.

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

        write_workbook(self._facts, path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._view

    @cached_property
    def _view(self) -> str:
        return report_view(self._facts)
