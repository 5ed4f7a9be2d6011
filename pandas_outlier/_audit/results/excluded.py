"""Keep the columns that the user excluded out of a report's page and workbook.

Those two are made to be sent to other people. The report's own tables stay complete.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import pandas as pd

from pandas_outlier._audit.views.data import IssueData, ReportData, WrongCell
from pandas_outlier._display.values import show_count
from pandas_outlier._table.names import Names


class Redactor:
    """Removes the values of excluded columns from the lines of a report.

    Excluded columns are not examined, so only two things can hold their values: a fix that strips
    their whitespace, which is dropped, and a user's check that names one of them. Such a check
    keeps its title and its rows, but loses its sentences and its range, which quote values.
    """

    def __init__(
        self, frame: pd.DataFrame, excluded: Collection[Hashable], issues: Sequence[IssueData]
    ) -> None:
        """Find the excluded columns, and the issues whose checks name one of them."""
        self.excluded = excluded
        self._positions = set(Names(frame).positions("ignore", list(excluded)))
        self._titles = {
            issue.key: issue.title
            for issue in issues
            if not self._positions.isdisjoint(issue.shown)
        }
        # The positions of the columns that may be shown.
        self.columns = [j for j in range(frame.shape[1]) if j not in self._positions]

    def report(self, data: ReportData) -> ReportData:
        """Return the data for the page and the workbook, which quotes no excluded column."""
        return replace(
            data,
            issues=[self._issue(issue) for issue in data.issues],
            cells=[self.cell(cell) for cell in data.cells],
            # The fix of a check only drops rows, and so quotes no value.
            fixes=[f for f in data.fixes if f.cause == "check" or f.column not in self.excluded],
        )

    def _issue(self, issue: IssueData) -> IssueData:
        """Return an issue without its values, if its check names an excluded column."""
        if issue.key not in self._titles:
            return issue
        rows = f": {show_count(issue.rows, 'row')}" if issue.positions else ""
        return replace(issue, text=f"{issue.title}{rows}.", low=math.nan, high=math.nan)

    def cell(self, cell: WrongCell) -> WrongCell:
        """Return a cell without its values, if its check names an excluded column."""
        if cell.key not in self._titles:
            return cell
        found = None if cell.column in self._positions else cell.found
        return cell._replace(found=found, reason=f"{self._titles[cell.key]}.")
