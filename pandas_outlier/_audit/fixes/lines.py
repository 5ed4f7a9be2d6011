"""Make the lines of `Report.fixes`."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence

import pandas as pd

from pandas_outlier._audit.fixes.applying import padded_cells
from pandas_outlier._audit.fixes.suggestions import Suggestion
from pandas_outlier._audit.fixes.witnesses import ONLY_WHITESPACE, Witness
from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.views.data import FixData, IssueData, WrongCell
from pandas_outlier._display.values import show_count
from pandas_outlier._engine.case import TIME, Rows
from pandas_outlier._engine.views.sentences import fill, filled_in

_STRIP = "strip the padding"  # Users store it as part of a key, so it must not be reworded.


def cell_fixes(
    suggestions: Sequence[Suggestion],
    cells: Sequence[WrongCell],
    issues: Sequence[IssueData],
    rows: Rows,
    labels: pd.Index,
) -> Iterator[FixData]:
    """Yield a line for each suggestion, in the order of the issues that they belong to.

    Each line shows one of its `cells` as an example. `labels` are the frame's column labels.
    """
    by_key = defaultdict[str | None, list[WrongCell]](list)
    for cell in cells:
        by_key[cell.fix].append(cell)
    ranks = {finding: rank for rank, issue in enumerate(issues) for finding in issue.findings}
    for line in sorted(
        suggestions, key=lambda own: (ranks.get(own.findings[0], len(issues)), -len(own.findings))
    ):
        # New rows need not bring their identifiers, so a fix may have no cell in the frame.
        if own := by_key[line.key]:
            first = line.findings[0]
            label = first.cell.field.label
            example = next((cell for cell in own if labels[cell.column] == label), own[0])
            yield FixData(
                key=line.key,
                column=label,
                cause=first.cause,
                cells=len(own),
                fix=filled_in(line.words, first),
                found=example.found,
                suggested=example.suggested,
                witness=line.witness and _in_words(line.witness, rows),
                sure=line.is_sure,
            )


def with_whitespace_fixes(
    fixes: Sequence[FixData],
    frame: pd.DataFrame,
    cells: Sequence[WrongCell],
    unexamined: Collection[Hashable],
) -> list[FixData]:
    """Return the fixes, and a line for each column with padded cells that they do not strip.

    The sure lines then preview `repair()` exactly. A line shows no example from a column that was
    not examined, since the user may have excluded it.
    """
    by_key = {fix.key: fix for fix in fixes}
    listed = {(cell.position, cell.column) for cell in cells if cell.repairable}
    for j, label in enumerate(frame.columns):
        padded = padded_cells(frame.iloc[:, j])
        if texts := [text for row, text in padded.items() if (row, j) not in listed]:
            key = key_of(label, _STRIP)  # The check of an identifier's format uses it too.
            example = None if label in unexamined else statistics.mode(texts)
            by_key[key] = FixData(
                key=key,
                column=label,
                cause="form",
                cells=len(texts) + (by_key[key].cells if key in by_key else 0),
                fix=_STRIP,
                found=example,
                suggested=example and example.strip(),
                witness=ONLY_WHITESPACE,
                sure=True,
                strips=j,
            )
    return list(by_key.values())


def dropping(issue: IssueData) -> FixData:
    """Return the fix that drops the repeated rows of an issue."""
    return FixData(
        key=f"{issue.key}, drop",
        column=issue.column,
        cause=issue.cause,
        cells=issue.rows,
        fix=f"drop {show_count(issue.rows, 'repeated row')}",
        drops=issue.positions,
    )


def _in_words(witness: Witness, rows: Rows) -> str:
    """Return a witness as text, with the names of the columns that predict the new value."""
    given = [rows.columns[-1 if j == TIME else j] for j in witness.given if j >= 0 or j == TIME]
    return fill(witness.words, {"given": tuple(column.field for column in given or rows.context)})
