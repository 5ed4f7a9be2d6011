"""Decide which rows a model flags, and the cutoff: the highest score that is not flagged."""

from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._common.options import Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import warn
from pandas_outlier._models.scorers import Scorer
from pandas_outlier._table.labels import read_labels

# `predict` is first compared with the cutoff on so many rows on each side of it.
_COMPARED_ROWS = 200


def find_cutoff(
    scorer: Scorer, frame: pd.DataFrame, flagging: Flagging, is_function: bool, run: Run
) -> float:
    """Return the cutoff that `top` or `threshold` sets, or else the model's own.

    Only a function can have its scores the wrong way round, so only it may get that warning.
    """
    if flagging.top is None and flagging.threshold is None:
        return _own_cutoff(scorer, frame, run)
    sign = -1 if flagging.ascending else 1
    series = pd.Series(sign * scorer.scores, name="score")
    labels = read_labels(series, flagging, needs_outliers=False, may_be_reversed=is_function)
    if flagging.threshold is None:
        return float(scorer.scores[~labels.outlier].max())
    return float(np.nextafter(sign * flagging.threshold, -np.inf))


def _own_cutoff(scorer: Scorer, frame: pd.DataFrame, run: Run) -> float:
    """Return the usual cutoff for such a model, unless its `predict` shows that it has another.

    The rows nearest to the usual cutoff show that, so the whole frame is predicted only if they
    disagree with it.
    """
    if scorer.cutoff is None:
        raise ValueError(
            f"{scorer.name} gives scores, but has no cutoff of its own. Pass top= or threshold= "
            "to say which rows are flagged."
        )
    if scorer.predict is None:
        return scorer.cutoff
    first = max(0, (scorer.scores <= scorer.cutoff).sum() - _COMPARED_ROWS)
    near = np.argsort(scorer.scores)[first : first + 2 * _COMPARED_ROWS]
    for rows in (np.sort(near), np.arange(len(frame))):
        predicted = run.wait_for(partial(scorer.predict, frame.iloc[rows], rows)) == 1
        if np.array_equal(predicted, scorer.scores[rows] > scorer.cutoff):
            return scorer.cutoff
    cutoff = scorer.scores[~predicted].max(initial=-np.inf)
    if np.array_equal(predicted, scorer.scores > cutoff):
        return cutoff
    warn(
        f"The predict method of this {scorer.name} follows no cutoff on its decision_function, so "
        "other rows are flagged here. To explain its predictions, pass a function that returns 1 "
        "for a flagged row and 0 for the others, with threshold=1."
    )
    return scorer.cutoff
