"""Cut a history into folds of consecutive rows, which serve as periods where it has no dates."""

import numpy as np
import pandas as pd

from pandas_outlier._engine.case import Rows
from pandas_outlier._table.column import combined_codes

# This many folds are enough to estimate how much they vary, and each still has some rows.
N_FOLDS = 40
# A sample may grow by this share, to hold one row of each level that it missed.
ROOM_FOR_LEVELS = 0.1


def assign_folds(rows: Rows, order: np.ndarray, is_sample: bool) -> np.ndarray:
    """Return each row's fold number, by its time or else by its position in `order`.

    A sampled history keeps only the latest rows of its large contexts. Rows from before that point
    get -1, because their periods are incomplete and would distort the history's statistics.
    """
    times = order if rows.time is None else rows.time.values
    folds = np.lexsort((order, times)).argsort() * N_FOLDS // len(rows)
    if is_sample and rows.time is not None:
        contexts = combined_codes([np.zeros(len(rows)), *(own.values for own in rows.context)])
        # The largest contexts were cut, and the oldest rows are there only for their levels.
        groups = pd.Series(times).groupby(contexts)
        is_cut = groups.size() >= (1 - ROOM_FOR_LEVELS) * groups.size().max()
        folds[times < groups.quantile(ROOM_FOR_LEVELS)[is_cut].max()] = -1
    return folds
