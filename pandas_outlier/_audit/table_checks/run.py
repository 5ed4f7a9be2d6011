"""Run the table-level checks for a report, and leave out those that were accepted."""

import math
from collections.abc import Collection, Hashable
from itertools import chain

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.reviewer import Reviewer
from pandas_outlier._audit.history_judge import HistoryJudge
from pandas_outlier._audit.issues.listing import explained
from pandas_outlier._audit.table_checks.duplicates import repeats
from pandas_outlier._audit.table_checks.finding import EVIDENCE_ODDS, TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns
from pandas_outlier._audit.table_checks.regular_series import irregular_times
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.reasoning import RowFindings

# The finding for an empty batch. Its evidence is nominal, and ranks it first.
_NO_ROWS = TableFinding(
    "count", (), 10 * math.log(EVIDENCE_ODDS), "There are no rows.", key="no rows"
)


def reviewed_table_findings(
    frame: pd.DataFrame, row_findings: RowFindings, reviewer: Reviewer, history: HistoryJudge | None
) -> tuple[RowFindings, list[TableFinding]]:
    """Return the findings about cells and those about the table, less what the user accepted.

    Accepting an issue about the whole table, such as a shifted column, also removes the findings
    about single cells that it explains.
    """
    case, found = row_findings.case, [_NO_ROWS]
    if len(frame):
        absent = {column.label for column in case.rows.identifiers} - set(frame.columns)
        others = OtherColumns(frame, {column.label for column in case.rows.columns})
        found = table_findings(case, others, absent, history)
    kept = [own for own in found if not reviewer.accepts(own)]
    cells = list(chain(*row_findings.by_row))
    fine = {each for own in found if own not in kept for each in explained(own, cells)}
    return reviewer.without(row_findings, fine), kept


@np.errstate(all="ignore")
def table_findings(
    case: Case, others: OtherColumns, absent: Collection[Hashable], history: HistoryJudge | None
) -> list[TableFinding]:
    """Return the table-level findings, the most significant first.

    Without a history, only repeats and gaps in a regular series are sought. `others` gives codes
    for the frame's columns that the case lacks. Repeated rows that are only the repeated times of
    a series are reported once.
    """
    found = list(irregular_times(case))
    if history is None:
        copies = list(repeats(case, others))
    else:
        drift, copies = history.table_findings(case, found, others, absent)
        found += drift
    repeated = [own.figure for own in found if own.kind == "repeat"]
    found += [own for own in copies if own.figure not in repeated]
    return sorted(found, key=lambda own: -own.neg_log_p)
