"""Run the table-level checks for a report, and leave out those that were accepted."""

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.reviewer import Reviewer
from pandas_outlier._audit.issues.listing import explains
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._monitor.drift.batch_checks import table_findings
from pandas_outlier._monitor.drift.counts import no_rows


def reviewed_table_findings(
    frame: pd.DataFrame, row_findings: RowFindings, reviewer: Reviewer, folds: np.ndarray | None
) -> tuple[RowFindings, list[TableFinding]]:
    """Return the audit and the table-level findings, both without what the user accepted.

    Accepting an issue about the whole table, such as a shifted column, also removes the findings
    about single cells that it explains.
    """
    case, found = row_findings.case, [no_rows()]
    if len(frame):
        absent = {column.label for column in case.rows.codes} - set(frame.columns)
        others = OtherColumns(frame, {column.label for column in case.rows.columns})
        found = table_findings(case, others, absent, folds)
    accepted = [own for own in found if reviewer.issues.cover(own, case.rows)]
    fine = {
        each
        for own in accepted
        for row in row_findings.by_row
        for each in row
        if explains(own, each)
    }
    return reviewer.without(row_findings, fine), [own for own in found if not reviewer.accepts(own)]
