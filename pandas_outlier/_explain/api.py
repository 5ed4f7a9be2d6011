"""The steps of a call to `explain`."""

import numpy as np
import pandas as pd

from pandas_outlier._common.options import ColumnChoice, Effort, Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._engine.reading import Compared, read_compared
from pandas_outlier._explain.options import ExplainOptions
from pandas_outlier._explain.reasons import Explanation, explain_rows
from pandas_outlier._explain.views import reasons_table
from pandas_outlier._table.collinear import find_collinear


def explain(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: ReasonOptions,
    asking: ExplainOptions,
    effort: Effort,
) -> pd.DataFrame:
    """Read the frame, explain its flagged rows, and return the table in the chosen layout."""
    with effort.start() as run:
        compared = read_compared(frame, flagging, choice, options, run)
        explanation = explain_flagged(compared, options, run)
    index = frame.index[compared.labels.outlier]
    table = reasons_table(explanation, asking, compared.positions, index, "normal row")
    is_whole = asking.layout == "wide" and options.about is None
    return _with_collinear_columns(table, compared, frame) if is_whole else table


def _with_collinear_columns(
    wide: pd.DataFrame, compared: Compared, frame: pd.DataFrame
) -> pd.DataFrame:
    """Return the scores with a column for each copy of a feature, such as x beside 2 * x.

    Only one of each set is compared, so that a reason does not name the same thing twice.
    """
    table, kept = compared.table, sorted(compared.positions[: len(compared.rows.features)])
    sources = {position: slot for slot, position in enumerate(kept)}
    for collinear in find_collinear(table.columns, np.flatnonzero(compared.labels.known)):
        positions = [table.positions[j] for j in collinear]
        sources |= {own: sources[j] for j in positions if j in sources for own in positions}
    order = sorted(sources)
    return wide.iloc[:, [sources[j] for j in order]].set_axis(list(frame.columns[order]), axis=1)


def explain_flagged(compared: Compared, options: ReasonOptions, run: Run) -> Explanation:
    """Return the explanation of a table's flagged rows, compared with its normal rows."""
    engine = Engine.for_table(compared, options)
    return explain_rows(engine, engine.case, np.flatnonzero(compared.labels.outlier), run)
