"""Assemble a `Report` from the engine's findings and the user's own checks."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

import pandas as pd

from pandas_outlier._audit.accept.reviewer import Reviewer
from pandas_outlier._audit.fixes.lines import cell_fixes, dropping, with_whitespace_fixes
from pandas_outlier._audit.fixes.suggestions import suggestions
from pandas_outlier._audit.history_judge import HistoryJudge
from pandas_outlier._audit.issues.listing import IssueList
from pandas_outlier._audit.issues.severity import SEVERITIES, Verdict
from pandas_outlier._audit.results.cells import wrong_cells
from pandas_outlier._audit.results.columns import Readings
from pandas_outlier._audit.results.excluded import Redactor
from pandas_outlier._audit.results.report import Report
from pandas_outlier._audit.results.rows import reported_rows
from pandas_outlier._audit.results.sections import sections
from pandas_outlier._audit.table_checks.run import reviewed_table_findings
from pandas_outlier._audit.user_checks.checker import Checker
from pandas_outlier._audit.user_checks.options import UserChecks
from pandas_outlier._audit.user_checks.violations import BrokenCheck
from pandas_outlier._audit.views.data import IssueData, ReportData, WrongCell
from pandas_outlier._common.run import Run
from pandas_outlier._engine.options import LookFor
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._explain.triage import NO_TRIAGE, Triage
from pandas_outlier._rules.views.data import RuleData
from pandas_outlier._table.column import Column
from pandas_outlier._table.misread import misread_message
from pandas_outlier._table.names import Names


@dataclass(frozen=True, eq=False, kw_only=True)
class Judged:
    """The input of `make_report`: a frame, and the engine's findings about it.

    The frame's rows are the last rows of `row_findings.case`. A baseline's own rows come first.
    """

    frame: pd.DataFrame
    row_findings: RowFindings
    n_reasons: int
    reviewer: Reviewer
    user_checks: UserChecks  # The user's `checks=` and `unique=`.
    noun: str  # What sentences call a reference row, such as "baseline row".
    examined: int  # The number of rows that were judged.
    look_for: LookFor | None  # None where rows were flagged.
    also_read: Collection[Column] = ()  # Columns that the case does not hold, such as copies.
    also_used: Collection[Hashable] = ()  # The column of flags.
    ignored: Collection[Hashable] = ()  # Those in `ignore=`, or not in `features=`.
    unread: Collection[Hashable] = ()  # Numbers or dates of which at most the form was examined.
    # Only a baseline has a history, and columns in which the batch differs from it.
    history: HistoryJudge | None = None
    mismatches: Sequence[IssueData] = ()
    rules: RuleData | None = None
    triage: Triage = NO_TRIAGE


def make_report(judged: Judged, title: str | None, run: Run) -> Report:
    """Return the report on a judged frame.

    This adds the table-level checks and the user's own, groups the findings into issues, and
    derives the cells, the fixes and the verdict. Last, it gathers the rows and pictures for the
    page and the workbook, without the columns that the user excluded.
    """
    frame, case, readings = judged.frame, judged.row_findings.case, _readings(judged)
    broken = _broken_checks(judged, readings)
    row_findings, table_level = reviewed_table_findings(
        frame, judged.row_findings, judged.reviewer, judged.history
    )
    positions = _positions(judged)
    # The suggestions come first, since a witness for a fix may change the title of its issue.
    suggested = suggestions(row_findings, frame)
    listed = IssueList(
        row_findings, table_level, suggested, frame.index, judged.noun, judged.look_for is None
    )
    issues = [own for own in judged.mismatches if not judged.reviewer.accepts_key(own.key)]
    issues += [*(check.issue() for check in broken), *listed.lines]
    conversions = []
    for column, issue, fix in readings.held_as_text():
        if not judged.reviewer.accepts_key(issue.key):
            conversions.append(fix)
            if column.kind != "date":  # A CSV file can only hold dates as text.
                issues.append(issue)
    issues.sort(key=lambda issue: SEVERITIES.index(issue.severity))
    cells = list(wrong_cells(frame, row_findings, positions, suggested, listed.keys, judged.noun))
    violations = [cell for check in broken for cell in check.cells()]
    merged = _one_line_per_cell(violations, cells)
    fixes = [
        *cell_fixes(suggested, cells, issues, case.rows, frame.columns),
        *(dropping(issue) for issue in issues if issue.repeats),
        *conversions,
    ]
    redactor = Redactor(frame, _excluded(judged, readings), issues)
    first = len(case.rows) - len(frame)
    by_row = {own[0].row - first: own for own in row_findings.by_row}
    violations = [redactor.cell(cell) for cell in violations]
    unexamined = [label for label in readings.unexamined if label not in redactor.excluded]
    verdict, usually_wrong = _verdict(judged, row_findings, issues, bool(table_level or broken))
    data = ReportData(
        frame=readings.frame,
        title=title,
        look_for=judged.look_for,
        examined=judged.examined,
        verdict=verdict,
        has_baseline=judged.history is not None,
        usually_wrong=usually_wrong,
        rows=reported_rows(by_row, violations, cells, issues, judged.noun, judged.n_reasons),
        columns=redactor.columns,
        issues=issues,
        cells=merged,
        fixes=with_whitespace_fixes(fixes, frame, merged, readings.unexamined),
        sections=[*sections(row_findings, issues, frame, positions, unexamined, judged.noun, run)],
        unreadable=[label for label in readings.unexamined if label not in judged.ignored],
        misread=misread_message(frame),
        table_level=len(table_level),
        left_out=judged.reviewer.left_out,
        rules=judged.rules,
        triage=judged.triage,
    )
    return Report(data, readings, redactor)


def _excluded(judged: Judged, readings: Readings) -> list[Hashable]:
    """Return the columns that the page and the workbook must not show.

    A baseline does not record why it lacks a column, so the user may have excluded any of those.
    """
    has_baseline = judged.history is not None
    return [label for label in readings.unexamined if has_baseline or label in judged.ignored]


def _verdict(
    judged: Judged, row_findings: RowFindings, issues: Sequence[IssueData], is_broken: bool
) -> tuple[Verdict, float | None]:
    """Return the verdict, and the baseline's usual share of suspect rows if it depends on that.

    `is_broken` says whether a table-level check or one of the user's failed.
    """
    rows = [own[0].row for own in row_findings.by_row if any(each.is_clear for each in own)]
    if is_broken or any(issue.cause == "schema" for issue in issues):
        return "fail", None
    if not rows:
        return "pass", None
    if judged.history is None:
        # Without a history there is no usual rate of errors, so any one fails.
        return "fail" if any(issue.severity == "error" for issue in issues) else "warn", None
    return judged.history.verdict(row_findings.case, rows)


def _readings(judged: Judged) -> Readings:
    """Return how each column was read, with a copy of the frame that later edits cannot reach."""
    rows, frame = judged.row_findings.case.rows, judged.frame
    own = slice(len(rows) - len(frame), None)
    read = {column.label: column for column in judged.also_read}
    read |= {column.label: column.take(own) for column in rows.columns}
    examined = {*read, *judged.also_used} - set(judged.unread)
    unexamined = [label for label in Names(frame).labels if label not in examined]
    identifiers = [column.label for column in rows.identifiers if column.label in examined]
    return Readings(frame.copy(), read, identifiers, unexamined, judged.ignored)


def _positions(judged: Judged) -> list[int]:
    """Return the position in the frame of each feature and identifier, or -1 if it is absent."""
    names, rows = Names(judged.frame), judged.row_findings.case.rows
    labels = [column.label for column in rows.columns[: rows.width]]
    return [names.position("features", label) if label in names else -1 for label in labels]


def _broken_checks(judged: Judged, readings: Readings) -> list[BrokenCheck]:
    """Return the user's checks that are issues, less the violations that were accepted."""
    frame, checker = judged.frame, Checker(judged.frame, readings.read)
    found = checker.broken(judged.user_checks) if len(frame) else ()
    checks = (BrokenCheck(frame, broken, checker, judged.reviewer) for broken in found)
    return [check for check in checks if check.is_issue]


def _one_line_per_cell(violations: list[WrongCell], cells: list[WrongCell]) -> list[WrongCell]:
    """Merge the two lists. A cell in both keeps the statistical finding if that has a cause."""
    by_place: dict[tuple[int, int], WrongCell] = {}
    for cell in violations:
        by_place.setdefault((cell.position, cell.column), cell)
    for cell in cells:
        if cell.cause or (cell.position, cell.column) not in by_place:
            by_place[cell.position, cell.column] = cell
    return list(by_place.values())
