"""Run the table-level checks for a report, and leave out those that were accepted."""

from functools import cache

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.overall.answers import overall_findings
from pandas_outlier._reasons.overall.counts import no_rows
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.overall.repeats import OtherColumns
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._results.reasons.review import Reviewer
from pandas_outlier._results.report.issues import explains
from pandas_outlier._table.cells import take_rows
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.naming import are_serial


def reviewed_overall(
    frame: pd.DataFrame, audit: Audit, reviewer: Reviewer, stretches: np.ndarray | None
) -> tuple[Audit, list[Overall]]:
    """Return the audit and the table-level findings, both without what the user accepted.

    Accepting an issue about the whole table, such as a shifted column, also removes the findings
    about single cells that it explains.
    """
    case, found = audit.case, [no_rows()]
    if len(frame):
        absent = {column.label for column in case.rows.codes} - set(frame.columns)
        found = overall_findings(case, _other_columns(frame, case), absent, stretches)
    accepted = [own for own in found if reviewer.issues.cover(own, case.rows)]
    fine = {each for own in accepted for row in audit.by_row for each in row if explains(own, each)}
    return reviewer.without(audit, fine), [own for own in found if not reviewer.accepts(own)]


def _other_columns(frame: pd.DataFrame, case: Case) -> OtherColumns:
    """Return a function that tells rows apart by the columns that the engine does not hold.

    Two rows are only repeats if they also agree in ignored columns and in free text. The function
    gives equal integer codes to the rows that do, with or without regard to serial numbers.
    """
    held = {column.label for column in case.rows.columns}
    others = [j for j, label in enumerate(frame.columns) if label not in held]

    is_identifier = cache(lambda j: are_serial(frame.iloc[:, j].tolist()))

    def codes(rows: np.ndarray, with_ids: bool) -> np.ndarray:
        columns = [j for j in others if with_ids or not is_identifier(j)]
        own = take_rows(frame.iloc[:, columns], rows.tolist())
        texts = [np.array([*map(str, series.array)], dtype=object) for _, series in own.items()]
        return combined_codes([np.zeros(len(rows)), *texts])

    return codes
