"""`explain`."""

import numpy as np
import pandas as pd

from pandas_outlier._common.options import ColumnChoice, Effort, Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._engine.answers import explain_rows
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.midnight import past_midnight
from pandas_outlier._engine.model import Scope
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._engine.reading import Compared, read_compared
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.tables import long_table, rows_table
from pandas_outlier._explain.options import ExplainOptions


def explain(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: ReasonOptions,
    asking: ExplainOptions,
    effort: Effort,
) -> pd.DataFrame:
    with effort.start() as run:
        compared = read_compared(frame, flagging, choice, options, run)
        row_findings = explain_flagged(compared, options, run)
        labels = frame.index[compared.labels.outlier]
        if asking.layout == "long":
            return long_table(row_findings.by_row, labels, "normal row", asking.n_reasons)
        return rows_table(
            row_findings.case,
            row_findings.by_row,
            compared.positions,
            labels,
            "normal row",
            options.seed,
            run,
        )


def explain_flagged(compared: Compared, options: ReasonOptions, run: Run) -> RowFindings:
    labels = compared.labels
    case = Case(
        compared.rows,
        labels.normal,
        labels.known,
        np.zeros_like(labels.known),
        past_midnight(compared.rows, labels.normal),
    )
    engine = Engine(case, Scope(tuple(compared.targets), options.max_features, options.seed))
    return explain_rows(engine, case, np.flatnonzero(labels.outlier), True, run)
