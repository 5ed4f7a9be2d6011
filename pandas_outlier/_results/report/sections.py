"""What the page shows of each issue: its rows, their most telling columns, and a picture."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import islice

import pandas as pd

from pandas_outlier._reasons.case import Rows
from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._render.reasons.sentences import reason_sentence
from pandas_outlier._render.report.facts import IssueFacts, Section
from pandas_outlier._render.report.page import MOST_ISSUES, MOST_PICTURES, MOST_ROWS
from pandas_outlier._results.report.pictures import Illustrator
from pandas_outlier._run import Run

# Columns that were not examined often name the row, so the first few are shown beside it.
_NAMING_COLUMNS, _TELLING_COLUMNS = 2, 5


def sections(
    audit: Audit,
    issues: Sequence[tuple[IssueFacts, list[Finding]]],
    frame: pd.DataFrame,
    positions: Sequence[int],
    unexamined: Sequence[Hashable],
    noun: str,
    run: Run,
) -> list[Section]:
    """The rows without a clear reason come last. `positions` are those of the case's columns."""
    first, naming = len(audit.case.rows) - len(frame), _naming(frame, audit.case.rows, unexamined)
    line_of = {own[0].row: line for line, own in enumerate(audit.by_row)}
    labels = frame.index[[row - first for row in line_of]]
    illustrator, found = (
        Illustrator(audit, dict(zip(line_of, labels, strict=True))),
        list[Section](),
    )

    def add(issue: IssueFacts | None, findings: Sequence[Finding], rows: Sequence[int]) -> None:
        by_row = {finding.row: finding for finding in reversed(findings)}
        lines = [
            line_of[row]
            for row in dict.fromkeys([*(each.row for each in findings), *rows])
            if row in line_of
        ]
        shown = [audit.by_row[line] for line in lines[:MOST_ROWS]]
        own = [by_row.get(row[0].row, row[0]) for row in shown]
        picture = illustrator.picture(findings) if issue and len(found) < MOST_PICTURES else None
        sentences = [reason_sentence(finding, noun) for finding in own]
        found.append(
            Section(issue, lines, _columns(own, shown, positions, naming), sentences, picture)
        )

    for issue, findings in issues[:MOST_ISSUES]:
        run.check()
        if findings:
            add(issue, findings, [row + first for row in issue.positions])
    if weak := [own[0] for own in audit.by_row if not own[0].is_clear]:
        add(None, sorted(weak, key=lambda finding: -finding.evidence), [])
    return found


def _columns(
    own: Sequence[Finding],
    by_row: Sequence[Sequence[Finding]],
    positions: Sequence[int],
    naming: Sequence[int],
) -> list[int]:
    """The issue's own, the rows' other suspects and partners, those that name them, the rest."""
    named = Counter(
        j
        for finding in own
        for j in (*finding.columns, *(finding.slip.columns if finding.slip else ()))
    )
    named.update(finding.columns[0] for findings in by_row for finding in findings)
    telling = [positions[j] for j in dict.fromkeys([own[0].columns[0], *dict(named.most_common())])]
    shown = dict.fromkeys([*telling[:_TELLING_COLUMNS], *naming, *telling, *sorted(positions)])
    return [j for j in shown if j >= 0]


def _naming(frame: pd.DataFrame, rows: Rows, unexamined: Sequence[Hashable]) -> list[int]:
    """Where the columns are that help a reader to know a row."""
    keys = {column.label for column in rows.keys}
    naming = {*unexamined, *(column.label for column in rows.codes)}
    head, labels = frame.head(MOST_ROWS), list(enumerate(frame.columns))
    varied = (
        j for j, label in labels if label in naming and len(set(map(str, head.iloc[:, j]))) > 1
    )
    return [*(j for j, label in labels if label in keys), *islice(varied, _NAMING_COLUMNS)]
