"""Gather what the page shows of each issue: its rows, their relevant columns, and a picture."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import islice

import pandas as pd

from pandas_outlier._audit.results.pictures import Illustrator
from pandas_outlier._audit.views.data import IssueData, Section
from pandas_outlier._audit.views.page import MOST_ISSUES, MOST_PICTURES, MOST_ROWS
from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.sentences import reason_sentence

_NAMING_COLUMNS = 2  # Identifiers and free text often name the row, so the first few are shown.
_RELEVANT_COLUMNS = 5  # Only this many come before them, so that they fit the page.


def sections(
    row_findings: RowFindings,
    issues: Sequence[IssueData],
    frame: pd.DataFrame,
    positions: Sequence[int],
    unexamined: Collection[Hashable],
    noun: str,
    run: Run,
) -> Iterator[Section]:
    """Yield a section for each of the first issues that has rows, the strongest rows first.

    The rows without a clear reason get a last section. `positions` says where each column of the
    case is in the frame.
    """
    first = len(row_findings.case.rows) - len(frame)
    naming = _naming(frame, row_findings.case.rows, unexamined)
    by_row = {own[0].row - first: own for own in row_findings.by_row}
    illustrator = Illustrator(row_findings)

    def section(issue: IssueData | None, findings: Sequence[Finding], is_drawn: bool) -> Section:
        """Return the section with the rows of these findings, and then the issue's other rows."""
        own = {finding.row - first: finding for finding in reversed(findings)}
        others, checked = (issue.positions, issue.shown) if issue else ((), ())
        rows = list(dict.fromkeys([*(finding.row - first for finding in findings), *others]))
        shown = rows[:MOST_ROWS]
        relevant = _columns([own[r] for r in shown if r in own], [by_row.get(r, ()) for r in shown])
        relevant = [*checked, *(positions[j] for j in relevant)]
        columns = [*relevant[:_RELEVANT_COLUMNS], *naming, *relevant, *sorted(positions)]
        return Section(
            issue=issue,
            size=len(rows),
            sentences={r: reason_sentence(own[r], noun) if r in own else None for r in shown},
            columns=[j for j in dict.fromkeys(columns) if j >= 0],
            picture=illustrator.picture(findings) if findings and is_drawn else None,
        )

    for rank, issue in enumerate(issues[:MOST_ISSUES]):
        run.check()
        if issue.positions:
            yield section(issue, issue.findings, issue.column is not None and rank < MOST_PICTURES)
    if unclear := [own[0] for own in row_findings.by_row if not own[0].is_clear]:
        yield section(None, sorted(unclear, key=lambda finding: -finding.evidence), False)


def _columns(own: Sequence[Finding], by_row: Sequence[Sequence[Finding]]) -> list[int]:
    """Return the issue's column in the case, and then those that its rows' findings name most."""
    named = Counter(j for finding in own for j in finding.columns)
    named.update(j for finding in own if finding.error_type for j in finding.error_type.columns)
    named.update(finding.columns[0] for findings in by_row for finding in findings)
    return [*(finding.columns[0] for finding in own[:1]), *dict(named.most_common())]


def _naming(frame: pd.DataFrame, rows: Rows, unexamined: Collection[Hashable]) -> list[int]:
    """Return the positions of the context, the time and a few columns that identify a row."""
    keys = {column.label for column in rows.keys}
    naming = {*unexamined, *(column.label for column in rows.identifiers)}
    head, labels = frame.head(MOST_ROWS), list(enumerate(frame.columns))
    varied = (
        j for j, label in labels if label in naming and len(set(map(str, head.iloc[:, j]))) > 1
    )
    return [*(j for j, label in labels if label in keys), *islice(varied, _NAMING_COLUMNS)]
