"""The lines of `Report.issues`: findings about the whole table, and groups of cell findings."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._audit.fixes.suggestions import Suggestion
from pandas_outlier._audit.fixes.witnesses import Witness
from pandas_outlier._audit.issues.grouping import (
    WEAK_KEY,
    Issue,
    clear_findings,
    gather,
    separate_issues,
    weak_issues,
)
from pandas_outlier._audit.issues.keys import key_of, table_finding_key
from pandas_outlier._audit.issues.severity import SEVERITIES, severity
from pandas_outlier._audit.issues.wording import (
    issue_text,
    issue_title,
    weak_title,
)
from pandas_outlier._audit.table_checks.duplicates import WholeCopies
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._audit.views.data import IssueData
from pandas_outlier._engine.checks.keys import NOT_UNIQUE
from pandas_outlier._engine.evidence import to_base_10
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.sentences import main_sentence
from pandas_outlier._engine.views.tables import numbers_of


def explained(table_level: TableFinding, findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings about cells that only repeat what is said of the whole table."""
    if isinstance(table_level, WholeCopies):
        copies = table_level.with_originals
        return [own for own in findings if own.topics[0].key == NOT_UNIQUE and own.row in copies]
    covers, columns, rows = table_level.covers, set(table_level.columns), set(table_level.rows)
    return [
        own
        for own in findings
        if not columns.isdisjoint(own.columns[:2])
        and (
            covers == "values"
            or (covers == "missing" and own.kind == "missing")
            or (covers == "rows" and own.row in rows)
        )
    ]


class IssueList:
    """Groups the clear findings of a frame into issues.

    `lines` has the issues about the whole table, then the others by priority, and last the weak
    ones. `keys` gives, for each clear finding, the key of the line that lists it.
    """

    def __init__(
        self,
        row_findings: RowFindings,
        table_level: Sequence[TableFinding],
        suggestions: Sequence[Suggestion],
        labels: pd.Index,
        noun: str,
        are_flagged: bool,
    ) -> None:
        """Make the lines. `labels` is the index of the frame, whose rows end the case.

        If the rows `are_flagged`, their types group them already, so no issue is put under another.
        """
        self._rows, self._labels, self._noun = row_findings.case.rows, labels, noun
        self._first = len(self._rows) - len(labels)
        self.lines, self.keys = list[IssueData](), dict[Finding, str]()
        rest = clear_findings(row_findings)
        for own in table_level:
            self._add_table_level(own, explained(own, rest))
            rest = [each for each in rest if each not in self.keys]
        issues = (separate_issues if are_flagged else gather)(rest, row_findings.describer)
        weak = weak_issues(issues, row_findings)
        witnesses = {finding: line.witness for line in suggestions for finding in line.findings}
        for issue in issues:
            if issue not in weak:
                self._add(self._line(issue, witnesses), issue.all_findings)
        if weak:
            self._add_weak(weak)

    def _add(self, line: IssueData, findings: Sequence[Finding]) -> None:
        self.lines.append(line)
        self.keys |= dict.fromkeys(findings, line.key)

    def _add_table_level(self, table_level: TableFinding, findings: list[Finding]) -> None:
        """Add the line of a finding about the whole table, with the findings that it explains."""
        text, rows = table_level.text, set(table_level.rows)
        # The fix for copies drops the issue's rows, so their originals must stay out.
        if not isinstance(table_level, WholeCopies):
            rows.update(finding.row for finding in findings)
        line = IssueData(
            key=table_finding_key(table_level, self._rows),
            column=next((self._rows.columns[j].label for j in table_level.columns), None),
            cause=table_level.kind,
            positions=sorted(int(row) - self._first for row in rows),
            low=table_level.figure,
            high=table_level.figure,
            evidence=_base_10(table_level.neg_log_p),
            title=text.removesuffix("."),
            text=text,
            findings=findings,
            repeats=table_level.kind == "repeat" and bool(rows),
        )
        self._add(line, findings)

    def _line(self, issue: Issue, witnesses: Mapping[Finding, Witness | None]) -> IssueData:
        """Return the line of an issue. It is as severe as any issue that is listed under it."""
        values = np.array([numbers_of(finding)[0] for finding in issue.findings])
        severities = (severity(member.findings, witnesses) for member in issue.members())
        positions, strongest = self._positions(issue.all_findings), issue.findings[0]
        title = issue_title(issue, self._rows)
        return IssueData(
            key=key_of(self._rows.columns[issue.topic.column].label, issue.topic.key),
            column=statistics.mode(finding.cell.field.label for finding in issue.findings),
            cause=issue.cause,
            severity=min(severities, key=SEVERITIES.index),
            positions=positions,
            low=np.fmin.reduce(values),
            high=np.fmax.reduce(values),
            evidence=_base_10(strongest.evidence),
            title=title,
            text=self._text(title, positions, strongest),
            findings=issue.findings,
        )

    def _add_weak(self, issues: Sequence[Issue]) -> None:
        """Add one line for all the weak issues, which would otherwise fill the report."""
        findings = [finding for issue in issues for finding in issue.all_findings]
        findings.sort(key=lambda finding: -finding.evidence)
        if len(issues) == 1:
            line = self._line(issues[0], {})
        else:
            title, positions = weak_title(findings), self._positions(findings)
            line = IssueData(
                key=WEAK_KEY,
                column=None,
                cause=None,
                positions=positions,
                evidence=_base_10(findings[0].evidence),
                title=title,
                text=self._text(title, positions, findings[0]),
                findings=findings,
            )
        note = f" In a table of {len(self._labels):,} rows, this may be chance."
        self._add(replace(line, text=line.text + note), findings)

    def _positions(self, findings: Sequence[Finding]) -> list[int]:
        return sorted({finding.row - self._first for finding in findings})

    def _text(self, title: str, positions: Sequence[int], example: Finding) -> str:
        label = self._labels[example.row - self._first]
        return issue_text(title, len(positions), label, main_sentence(example, self._noun))


def _base_10(evidence: float) -> float:
    return float(to_base_10(np.array(evidence, dtype=float)))
