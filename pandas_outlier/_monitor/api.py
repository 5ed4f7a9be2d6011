"""The steps of `fit`."""

import pandas as pd

from pandas_outlier._common.options import ColumnChoice, Effort, Flagging
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._engine.ranking import prepare
from pandas_outlier._engine.reading import read_compared
from pandas_outlier._monitor.baseline import Baseline
from pandas_outlier._monitor.history import History, keep_rows
from pandas_outlier._table.personal import with_identifiers_as_categories
from pandas_outlier._table.table import check_frame


def fit(
    frame: pd.DataFrame,
    flagging: Flagging | None,
    choice: ColumnChoice,
    options: ReasonOptions,
    effort: Effort,
) -> Baseline:
    """Keep the normal rows, or a bounded sample of them, and fit the checks on those."""
    with effort.start() as run:
        check_frame(frame)
        frame = with_identifiers_as_categories(frame)
        compared = read_compared(frame, flagging, choice, options, run, for_new_rows=True)
        normal = compared.labels.normal
        if normal.sum() < 2:
            raise ValueError("A baseline needs at least two rows, and is better with hundreds.")
        rows, folds = keep_rows(compared.rows, normal, options.seed, run)
        history = History(
            rows=rows,
            targets=tuple(compared.targets),
            positions=compared.positions,
            max_features=options.max_features,
            seed=options.seed,
            seen=int(normal.sum()),
            folds=folds,
            labels=tuple(map(str, frame.columns)),
        )
        prepare(history.engine, run)
    return Baseline(history)
