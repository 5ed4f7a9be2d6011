"""Match findings and violations against the accepted lines of `Report.issues`."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.options import as_numbers
from pandas_outlier._audit.issues.grouping import WEAK_KEY, clear_findings, with_symptoms
from pandas_outlier._audit.issues.keys import key_of, table_finding_key
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.tables import numbers_of

# A statistical issue is accepted up to this many times as far from the usual value as it went.
# Tomorrow's refund may be a little larger than today's, but a huge one must still be reported.
_REACH = 2
# The relative error that a trip through CSV or Excel can leave in a number, with room to spare.
_ROUNDING = 1e-14


class _Line(NamedTuple):
    """An accepted issue: the range of its numbers (NaN if it has none), and its count of rows."""

    low: float
    high: float
    rows: float

    def contains(self, values: np.ndarray | float) -> np.ndarray:
        return np.logical_and(self.low <= values, values <= self.high)

    def reaches(self, value: float, usual: float) -> bool:
        """Return whether `value` is near enough to `usual`, or there is no number to go by.

        A fall in a positive number must also be near enough on a log scale. Otherwise, accepting
        half of the usual would accept any fall down to 0. This way it accepts a quarter.
        """
        if 0 < self.low < usual and value < usual * (self.low / usual) ** _REACH:
            return False
        furthest = max(abs(self.low - usual), abs(self.high - usual))
        return not abs(value - usual) > _REACH * furthest


class AcceptedIssues:
    """The accepted lines of `issues`, looked up by their key."""

    def __init__(self, tables: Iterable[pd.DataFrame]) -> None:
        """Index the lines by key, with their ranges widened to allow for rounding in a file."""
        self._lines = defaultdict[str, list[_Line]](list)
        for table in tables:
            low, high, rows = (
                as_numbers(cells)
                for _, cells in table.reindex(columns=["low", "high", "rows"]).items()
            )
            low, high = low * (1 - _ROUNDING * np.sign(low)), high * (1 + _ROUNDING * np.sign(high))
            # A line that does not say how many rows it had stood for one at least.
            for key, *numbers in zip(table["key"], low, high, np.fmax(rows, 1), strict=True):
                self._lines[str(key)].append(_Line(*map(float, numbers)))

    def __contains__(self, key: str) -> bool:
        return key in self._lines

    def cover(self, finding: TableFinding, rows: Rows) -> bool:
        """Return whether a finding about the whole table is accepted."""
        lines = self._lines.get(table_finding_key(finding, rows), ())
        return any(line.reaches(finding.figure, finding.usual) for line in lines)

    def cover_violations(self, key: str, values: np.ndarray) -> np.ndarray:
        """Return which violations of one of the user's checks are accepted.

        The user drew this limit themselves, so a line covers its range of values and nothing
        beyond. A line without a range covers the violations only while they are no more than it
        had. Once there are more, nothing tells which are new, so all of them are reported.
        """
        is_covered = np.zeros(len(values), dtype=bool)
        for line in self._lines.get(key, ()):
            has_range = not (math.isnan(line.low) and math.isnan(line.high))
            is_covered |= line.contains(values) if has_range else len(values) <= line.rows
        return is_covered

    def among(self, row_findings: RowFindings, are_flagged: bool) -> set[Finding]:
        """Return the accepted findings about cells.

        An issue also lists other symptoms of the same events, such as the width of a storm whose
        wind is high. If all of its own findings are accepted, those symptoms are accepted too.
        Issues about flagged rows list no others.
        """
        clear = clear_findings(row_findings) if self._lines else []
        accepted = {
            finding for finding in clear if self._covers_cell(finding, row_findings.describer)
        }
        return accepted if are_flagged else with_symptoms(accepted, row_findings, WEAK_KEY in self)

    def _covers_cell(self, finding: Finding, describer: Describer) -> bool:
        """Return whether a line has one of the finding's keys, and reaches as far as its value."""
        columns, (value, expected, *_) = describer.case.rows.columns, numbers_of(finding)
        # An entry error that has no number, such as a misspelling, needs a line with its own key.
        topics = finding.topics[1:] if finding.error_type and math.isnan(value) else finding.topics
        keys = [key_of(columns[topic.column].label, topic.key) for topic in topics]
        median = describer.finder.peers(finding.columns[0], ()).median + finding.cell.field.offset
        for line in (line for key in keys for line in self._lines.get(key, ())):
            # If the accepted values would be ordinary in this row, measure from the median.
            is_beyond = line.high > expected if value > expected else line.low < expected
            if line.reaches(value, expected if is_beyond else median):
                return True
        # One extreme value can be taken for an entry error on one day and not on another, which
        # changes its key. So the range of any line about its column covers it.
        prefix = key_of(finding.cell.field.label, "")
        return finding.kind == "extreme" and any(
            line.contains(value)
            for key, lines in self._lines.items()
            if key.startswith(prefix)
            for line in lines
        )
