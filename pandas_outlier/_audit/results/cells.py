"""List the suspect cells of a frame, with their values and suggestions in its own types."""

import math
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from pandas_outlier._audit.fixes.suggestions import Suggestion
from pandas_outlier._audit.fixes.writing import ColumnWriter
from pandas_outlier._audit.views.data import WrongCell
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.sentences import reason_sentence
from pandas_outlier._engine.views.tables import numbers_of


def wrong_cells(
    frame: pd.DataFrame,
    row_findings: RowFindings,
    positions: Sequence[int],
    suggestions: Sequence[Suggestion],
    keys: Mapping[Finding, str],
    noun: str,
) -> Iterator[WrongCell]:
    """Yield each cell of `frame` that has a clear finding, with its issue and its suggested value.

    The frame's rows are the last of the case, and `positions` says where each column of
    the case is in the frame, or is -1. `keys` gives the key of each finding's issue, and `noun` is
    what the sentences call a reference row.
    """
    columns, first = row_findings.case.rows.columns, len(row_findings.case.rows) - len(frame)
    arrays = {j: frame.iloc[:, at].array for j, at in enumerate(positions) if at >= 0}
    writers = {j: ColumnWriter(columns[j].field, frame.iloc[:, positions[j]]) for j in arrays}
    lines = {finding: line for line in suggestions for finding in line.findings}
    for findings in row_findings.by_row:
        for j, finding in _by_column(findings).items():
            if j not in arrays:
                continue
            row = finding.row - first
            cell = WrongCell(
                position=row,
                column=positions[j],
                found=arrays[j][row],
                cause=finding.cause,
                key=keys[finding],
                reason=reason_sentence(finding, noun),
                expected=numbers_of(finding)[1] if j == finding.columns[0] else math.nan,
            )
            if finding.fix and (line := lines.get(finding)):
                suggested = writers[j].as_held(finding.fix.values[j], cell.found)
                cell = cell._replace(fix=line.key, suggested=suggested, repairable=line.is_sure)
            yield cell


def _by_column(findings: Sequence[Finding]) -> dict[int, Finding]:
    """Return the first clear finding about each cell of a row. A swap is about two cells."""
    found: dict[int, Finding] = {}
    for finding in findings:
        for j in finding.error_type.columns if finding.error_type else finding.columns[:1]:
            if finding.is_clear:
                found.setdefault(j, finding)
    return found
