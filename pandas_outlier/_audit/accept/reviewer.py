"""Leave out the findings that someone has accepted, or that are within a tolerance."""

import datetime as dt
import math
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.accepted_findings import AcceptedFindings
from pandas_outlier._audit.accept.accepted_issues import AcceptedIssues
from pandas_outlier._audit.accept.options import Review
from pandas_outlier._audit.options import FindOptions
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._common.arguments import count_or_share
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._table.names import Names

# A miss that equals its tolerance on paper may exceed it by this share in floating point.
_ROUNDING = 1e-9


class Reviewer:
    """Applies `accept` and `tolerance` to one frame, and counts in `left_out` what they remove."""

    def __init__(self, review: Review, case: Case, frame: pd.DataFrame) -> None:
        self._case, self.left_out = case, 0
        self.issues = AcceptedIssues(review.issues)
        self._findings = AcceptedFindings(review.findings)
        self._tolerances = _tolerances(review, case, frame)

    def accepts(self, finding: TableFinding) -> bool:
        """Return whether a finding about the whole table is accepted."""
        is_accepted = self.issues.cover(finding, self._case.rows)
        self.left_out += is_accepted
        return is_accepted

    def accepts_key(self, key: str) -> bool:
        """Return whether an issue that has no size, such as an absent column, is accepted."""
        self.left_out += key in self.issues
        return key in self.issues

    def accepts_violations(self, key: str, values: np.ndarray) -> np.ndarray:
        """Return which violations of a user's check are accepted.

        `values` has the number of each violating row, or NaN if the check has no single range.
        """
        is_accepted = self.issues.cover_violations(key, values)
        self.left_out += int(is_accepted.sum())
        return is_accepted

    def kept(self, row_findings: RowFindings, asking: FindOptions | None, rows: int) -> RowFindings:
        """Return the findings that are neither accepted nor within tolerance.

        With `asking`, the rows are ranked again by what is left and cut to its `top`, which may
        be a share of so many `rows`. It is None where the rows were flagged.
        """
        fine = self.issues.among(row_findings, are_flagged=asking is None)
        if self._findings or self._tolerances:
            fine |= {
                each
                for own in row_findings.by_row
                for each in own
                if self._is_fine(each, row_findings)
            }
        row_findings = self.without(row_findings, fine)
        if asking is None:
            return row_findings
        by_row = (
            sorted(row_findings.by_row, key=lambda own: -own[0].evidence)
            if fine
            else row_findings.by_row
        )
        count = None if asking.top is None else count_or_share("top", asking.top, rows)
        return replace(row_findings, by_row=by_row[:count])

    def without(self, row_findings: RowFindings, fine: set[Finding]) -> RowFindings:
        """Return the findings that are not in `fine`, and drop the rows that have no other."""
        self.left_out += sum(finding.is_clear for finding in fine)
        kept = ([each for each in own if each not in fine] for own in row_findings.by_row)
        return replace(row_findings, by_row=list(filter(None, kept))) if fine else row_findings

    def _is_fine(self, finding: Finding, row_findings: RowFindings) -> bool:
        return self._findings.cover(finding, self._case.rows) or any(
            self._is_tolerated(finding, j, row_findings)
            for j in finding.columns
            if j in self._tolerances
        )

    def _is_tolerated(self, finding: Finding, j: int, row_findings: RowFindings) -> bool:
        """Return whether feature `j` is within its tolerance of the value that was expected.

        A broken relation is blamed on one of its columns, but the tolerance of any can excuse it.
        """
        expected, value = finding.expected, self._case.rows.columns[j].values[finding.row]
        if j != finding.columns[0] or math.isnan(expected):
            if finding.kind != "relation":
                return False
            own = row_findings.expected(finding, j, np.array([finding.row]))
            expected = math.nan if own is None else own[0]
        return bool(abs(value - expected) <= self._tolerances[j] * (1 + _ROUNDING))


def _tolerances(review: Review, case: Case, frame: pd.DataFrame) -> dict[int, float]:
    """Return each tolerance by the position of its feature, in seconds for dates and durations."""
    names, found = Names(frame), {}
    positions = {column.label: j for j, column in enumerate(case.rows.features)}
    for label, amount in (review.tolerance or {}).items():
        if (j := positions.get(names.labels[names.position("tolerance", label)])) is None:
            continue
        kind = case.rows.features[j].kind
        is_duration = isinstance(amount, dt.timedelta | np.timedelta64)
        if kind == "category" or is_duration == (kind == "number"):
            fixes = {"category": "Use accept=", "number": "Give a number"}
            raise ValueError(
                f"tolerance gives {amount!r} for {label!r}, which is a {kind}. "
                f"{fixes.get(kind, 'Give a Timedelta')}."
            )
        found[j] = pd.Timedelta(amount).total_seconds() if is_duration else float(amount)  # type: ignore[arg-type]
    return found
