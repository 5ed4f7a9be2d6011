"""The lines of `Report.issues`: findings about the whole table, and groups of cell findings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._audit.fixes.suggestions import Suggestion
from pandas_outlier._audit.fixes.witnesses import Witness
from pandas_outlier._audit.issues.grouping import WEAK_KEY, Issue, gather, weak_issues
from pandas_outlier._audit.issues.keys import key_of, table_finding_key
from pandas_outlier._audit.issues.severity import SEVERITIES, severity
from pandas_outlier._audit.issues.wording import (
    issue_text,
    issue_title,
    title_with_symptoms,
    weak_note,
    weak_title,
)
from pandas_outlier._audit.table_checks.duplicates import WholeCopies
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._audit.views.data import IssueData
from pandas_outlier._engine.checks.keys import NOT_UNIQUE
from pandas_outlier._engine.evidence import to_base_10
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.tables import numbers_of

_Line = tuple[IssueData, list[Finding]]


def explains(table_level: TableFinding, finding: Finding) -> bool:
    """Return whether a finding about one cell only repeats what is said of the whole table."""
    if isinstance(table_level, WholeCopies):
        return finding.topics[0].key == NOT_UNIQUE and finding.row in table_level.with_originals
    is_covered = table_level.covers == "values" or (
        table_level.covers == "missing" and finding.kind == "missing"
    )
    return is_covered and not set(table_level.columns).isdisjoint(finding.columns[:2])


class IssueList:
    """The issues of a report. `labels` is the index of the frame, whose rows end the case."""

    def __init__(
        self,
        row_findings: RowFindings,
        table_level: Sequence[TableFinding],
        labels: pd.Index,
        noun: str,
    ) -> None:
        """Group the clear findings, except those that a table-level finding explains."""
        self._rows, self._labels, self._noun = row_findings.case.rows, labels, noun
        self._first = len(self._rows) - len(labels)
        # Findings by the position of the table-level finding that explains them, or under None.
        self._table_level, self._covered = table_level, defaultdict[int | None, list[Finding]](list)
        for finding in (each for own in row_findings.by_row for each in own if each.is_clear):
            slots = (slot for slot, own in enumerate(table_level) if explains(own, finding))
            self._covered[next(slots, None)].append(finding)
        issues = gather(self._covered[None], row_findings.describer)
        self._weak = weak_issues(issues, row_findings)
        self._strong = [issue for issue in issues if issue not in self._weak]

    @property
    def keys(self) -> dict[Finding, str]:
        """For each clear finding, the key of the line that lists it."""
        groups = [(self._key(issue), issue.all_findings) for issue in self._strong]
        for issue in self._weak:
            groups.append((WEAK_KEY if self._weak[1:] else self._key(issue), issue.all_findings))
        for slot, own in enumerate(self._table_level):
            groups.append((table_finding_key(own, self._rows), self._covered[slot]))
        return {finding: key for key, findings in groups for finding in findings}

    def lines(self, suggestions: Sequence[Suggestion]) -> list[_Line]:
        """Return each line with its own findings, by severity.

        Within a severity, findings about the whole table come first and weak issues last.
        """
        witnesses = {finding: line.witness for line in suggestions for finding in line.findings}
        lines = [
            self._of_table(own, self._covered[slot]) for slot, own in enumerate(self._table_level)
        ]
        lines += [self._of_cells(issue, witnesses) for issue in self._strong]
        if self._weak:
            data, findings = (
                self._of_weak() if self._weak[1:] else self._of_cells(self._weak[0], {})
            )
            lines.append((replace(data, text=data.text + weak_note(len(self._labels))), findings))
        return sorted(lines, key=lambda line: SEVERITIES.index(line[0].severity))

    def _key(self, issue: Issue) -> str:
        return key_of(self._rows.columns[issue.topic.column].label, issue.topic.key)

    def _of_table(self, table_level: TableFinding, findings: list[Finding]) -> _Line:
        """Return the line of a finding about the whole table, with the findings it explains."""
        text, rows = table_level.text, set(table_level.rows)
        # The fix for copies drops the issue's rows, so their originals must stay out.
        if not isinstance(table_level, WholeCopies):
            rows.update(finding.row for finding in findings)
        data = IssueData(
            key=table_finding_key(table_level, self._rows),
            column=next((self._rows.columns[j].label for j in table_level.columns), None),
            cause=table_level.kind,
            positions=sorted(int(row) - self._first for row in rows),
            low=float(table_level.figure),
            high=float(table_level.figure),
            evidence=_base_10(table_level.neg_log_p),
            title=text.removesuffix("."),
            text=text,
            repeats=table_level.kind == "repeat" and bool(rows),
        )
        return data, findings

    def _of_cells(self, issue: Issue, witnesses: Mapping[Finding, Witness | None]) -> _Line:
        """Return the line of an issue. It is as severe as any issue that is listed under it."""
        values = np.array([numbers_of(finding)[0] for finding in issue.findings])
        blamed = Counter(finding.cell.field.label for finding in issue.findings)
        severities = (severity(member.findings, witnesses) for member in issue.members())
        positions, strongest = self._positions(issue.all_findings), issue.findings[0]
        data = IssueData(
            key=self._key(issue),
            column=blamed.most_common(1)[0][0],
            cause=issue.cause,
            severity=min(severities, key=SEVERITIES.index),
            positions=positions,
            low=float(np.fmin.reduce(values)),
            high=float(np.fmax.reduce(values)),
            evidence=_base_10(strongest.evidence),
            title=issue_title(issue, self._rows),
            text=self._text(title_with_symptoms(issue, self._rows), positions, strongest),
        )
        return data, issue.findings

    def _of_weak(self) -> _Line:
        """Return one line for all the weak issues, which would otherwise fill the report."""
        findings = [finding for issue in self._weak for finding in issue.all_findings]
        findings.sort(key=lambda finding: -finding.evidence)
        title, positions = weak_title(findings), self._positions(findings)
        data = IssueData(
            key=WEAK_KEY,
            column=None,
            cause=None,
            positions=positions,
            evidence=_base_10(findings[0].evidence),
            title=title,
            text=self._text(title, positions, findings[0]),
        )
        return data, findings

    def _positions(self, findings: Sequence[Finding]) -> list[int]:
        return sorted({finding.row - self._first for finding in findings})

    def _text(self, title: str, positions: Sequence[int], example: Finding) -> str:
        label = self._labels[example.row - self._first]
        return issue_text(title, len(positions), label, example, self._noun)


def _base_10(evidence: float) -> float:
    return float(to_base_10(np.array(evidence, dtype=float)))
