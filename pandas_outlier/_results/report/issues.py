"""A report's issues, gravest first: those of single cells, and the overall findings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.issues import Issue, gather
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.policy.evidence import to_base_10
from pandas_outlier._reasons.policy.fixes import Suggestion
from pandas_outlier._reasons.policy.severity import SEVERITIES, severity
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._render.reasons.keys import key_of, overall_key
from pandas_outlier._render.reasons.sentences import fill
from pandas_outlier._render.report.facts import IssueFacts
from pandas_outlier._render.report.text import NO_PATTERN, batch_title, issue_text, issue_title
from pandas_outlier._results.reasons.tables import numbers_of


def explains(overall: Overall, finding: Finding) -> bool:
    """Whether a finding about one cell only repeats what is said of the whole batch."""
    is_covered = overall.covers == "values" or (
        overall.covers == "gaps" and finding.kind == "missing"
    )
    return is_covered and not set(overall.columns).isdisjoint(finding.columns[:2])


class IssueList:
    """`labels` are those of the frame's rows, which are the last of the case."""

    def __init__(
        self, audit: Audit, overall: Sequence[Overall], labels: pd.Index, noun: str
    ) -> None:
        self._rows, self._labels, self._noun = audit.case.rows, labels, noun
        self._first = len(self._rows) - len(labels)
        self._overall, self._covered = overall, defaultdict[int | None, list[Finding]](list)
        # The text of each finding's pattern.
        self.patterns = {finding: NO_PATTERN for own in audit.by_row for finding in own}
        for finding in (each for each in self.patterns if each.is_clear):
            slots = (slot for slot, own in enumerate(overall) if explains(own, finding))
            self._covered[next(slots, None)].append(finding)
        self._issues = gather(self._covered[None], audit.describer)
        for issue in (each for leader in self._issues for each in (leader, *leader.also)):
            self.patterns |= dict.fromkeys(issue.findings, issue_title(issue, self._rows))
        for slot, own in enumerate(overall):
            if self._covered[slot]:
                self.patterns |= dict.fromkeys(self._covered[slot], batch_title(own, self._rows))
        # The key of the issue that lists each clear finding.
        self.keys = {
            finding: self._key(issue) for issue in self._issues for finding in issue.all_findings
        }
        for slot, own in enumerate(overall):
            self.keys |= dict.fromkeys(self._covered[slot], overall_key(own, self._rows))

    def _key(self, issue: Issue) -> str:
        return key_of(self._rows.columns[issue.topic.column].label, issue.topic.key)

    def lines(self, suggestions: Sequence[Suggestion]) -> list[tuple[IssueFacts, list[Finding]]]:
        """Each with its own findings. Within a severity, the whole table comes first."""
        witnesses = {finding: line.witness for line in suggestions for finding in line.findings}
        lines = [
            (self._of_table(own, self._covered[slot]), self._covered[slot])
            for slot, own in enumerate(self._overall)
        ]
        for issue in self._issues:
            facts = replace(self._of_cells(issue), severity=severity(issue.findings, witnesses))
            lines.append((facts, issue.findings))
        return sorted(lines, key=lambda line: SEVERITIES.index(line[0].severity))

    def _of_table(self, overall: Overall, findings: Sequence[Finding]) -> IssueFacts:
        text = fill(overall.words, overall.parts)
        rows = {*overall.rows, *(finding.row for finding in findings)}
        return IssueFacts(
            key=overall_key(overall, self._rows),
            column=next((self._rows.columns[j].label for j in overall.columns), None),
            cause=overall.kind,
            positions=sorted(int(row) - self._first for row in rows),
            low=float(overall.figure),
            high=float(overall.figure),
            evidence=float(to_base_10(np.array(overall.surprise, dtype=float))),
            title=text.removesuffix("."),
            text=text,
            repeats=overall.kind == "repeat" and bool(rows),
        )

    def _of_cells(self, issue: Issue) -> IssueFacts:
        worst = issue.findings[0]
        positions = sorted({finding.row - self._first for finding in issue.all_findings})
        values = np.array([numbers_of(finding)[0] for finding in issue.findings])
        others = list(dict.fromkeys(self.patterns[other.findings[0]] for other in issue.also))
        title, example = self.patterns[worst], self._labels[worst.row - self._first]
        blamed = Counter(finding.cell.field.label for finding in issue.findings)
        return IssueFacts(
            key=self._key(issue),
            column=blamed.most_common(1)[0][0],
            cause=worst.cause,
            positions=positions,
            low=float(np.fmin.reduce(values)),
            high=float(np.fmax.reduce(values)),
            evidence=float(to_base_10(np.array(worst.evidence))),
            title=title,
            text=issue_text(title, others, len(positions), example, worst, self._noun),
        )
