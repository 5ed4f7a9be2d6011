"""Make the lines of `Report.fixes`."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from pandas_outlier._audit.fixes.suggestions import Suggestion
from pandas_outlier._audit.fixes.witnesses import Witness
from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.results.cells import WrongCell
from pandas_outlier._audit.views.data import FixData, IssueData
from pandas_outlier._display.values import show_count
from pandas_outlier._engine.case import TIME, Rows
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.views.sentences import fill, filled_in


def fix_lines(
    suggestions: Sequence[Suggestion],
    cells: Sequence[WrongCell],
    issues: Sequence[tuple[IssueData, list[Finding]]],
    rows: Rows,
    labels: pd.Index,
) -> list[FixData]:
    """Return a line for each suggestion, in the order of the issues that they belong to.

    Each line shows one of its `cells` as an example. `labels` are the frame's column labels.
    """
    by_key = defaultdict[str | None, list[WrongCell]](list)
    for cell in cells:
        by_key[cell.fix].append(cell)
    ranks = {finding: rank for rank, (_, own) in enumerate(issues) for finding in own}
    lines = []
    for fix, findings, witness in sorted(
        suggestions,
        key=lambda line: (ranks.get(line.findings[0], len(issues)), -len(line.findings)),
    ):
        # New rows need not bring their identifiers, so a fix may have no cell in the frame.
        if own := by_key.get(key := key_of(rows.columns[fix.column].label, fix.key)):
            label = findings[0].cell.field.label
            example = next((cell for cell in own if labels[cell.column] == label), own[0])
            lines.append(
                FixData(
                    key=key,
                    column=label,
                    cause=findings[0].cause,
                    cells=len(own),
                    fix=filled_in(fix.words, findings[0]),
                    found=example.found,
                    suggested=example.suggested,
                    witness=witness and _in_words(witness, rows),
                )
            )
    return lines


def dropping(issue: IssueData) -> FixData:
    """Return the fix that drops the repeated rows of an issue."""
    return FixData(
        key=f"{issue.key}, drop",
        column=issue.column,
        cause=issue.cause,
        cells=len(issue.positions),
        fix=f"drop {show_count(len(issue.positions), 'repeated row')}",
        found=None,
        suggested=None,
        witness=None,
    )


def _in_words(witness: Witness, rows: Rows) -> str:
    """Return a witness as text, with the names of the columns that predict the new value."""
    given = [rows.columns[-1 if j == TIME else j] for j in witness.given if j >= 0 or j == TIME]
    return fill(witness.words, {"given": tuple(column.field for column in given or rows.context)})
