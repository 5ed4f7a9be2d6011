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
    return reasons_table(explanation, asking, compared.positions, index, "normal row")


def explain_flagged(compared: Compared, options: ReasonOptions, run: Run) -> Explanation:
    """Return the explanation of a table's flagged rows, compared with its normal rows."""
    engine = Engine.for_table(compared, options)
    return explain_rows(engine, engine.case, np.flatnonzero(compared.labels.outlier), run)
