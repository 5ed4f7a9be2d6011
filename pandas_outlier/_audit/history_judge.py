"""The two questions that a report asks of a baseline's history, if there is one."""

from collections.abc import Collection, Hashable, Sequence
from typing import Protocol

from pandas_outlier._audit.issues.severity import Verdict
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns
from pandas_outlier._engine.case import Case


class HistoryJudge(Protocol):
    """Compares the new rows of a case with its history. `_monitor/verdict.py` implements it."""

    def table_findings(
        self,
        case: Case,
        gaps: list[TableFinding],
        others: OtherColumns,
        absent: Collection[Hashable],
    ) -> tuple[list[TableFinding], list[TableFinding]]:
        """Return the findings about drift, and those about copies that are unusual for the feed.

        `gaps` is what the audit found in a regular series. `absent` names the identifier
        columns that the batch did not bring.
        """

    def verdict(self, case: Case, rows: Sequence[int]) -> tuple[Verdict, float | None]:
        """Return the verdict on a batch with these suspect rows, and their usual share if known."""
